"""Does the random desired operator rank as Wieloch and Krawiec (2013) published, over 30 set-ups and 20 problems?"""

from analysis.studies.rdo_2013.study import Rdo2013

__all__ = ["Rdo2013"]
