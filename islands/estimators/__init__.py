"""scikit-learn estimators, on the same run path as `sgp run`."""
