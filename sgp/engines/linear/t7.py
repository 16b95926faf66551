"""Linear GP on T7 code. A genome is its own program: with jumps, no instruction is known to be dead."""

import numpy as np

from sgp.engines.linear.sequences import InstructionSequences
from sgp.engines.linear.settings import RegisterSettings
from sgp.engines.t7.code import DATA_BITS, FIELDS_OF, OPCODE, field_of, mask_of, opcodes_named, random_code
from sgp.errors import InputError
from sgp.genomes.representation import Expressed
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.randomness import Stream, uniforms

_FOR_REGISTERS = ["registers", "protect_inputs", "skip_rate", "constants", "random_constants", "max_depth"]
# By opcode: the masks of the fields that it uses, padded to one length, and their number.
_MASKS = np.array(
    [[mask_of(field) for field in (OPCODE, *fields, *[OPCODE] * (3 - len(fields)))] for fields in FIELDS_OF]
)
_FIELD_COUNTS = np.array([1 + len(fields) for fields in FIELDS_OF])


class T7Code(InstructionSequences):
    """Machine code for the T7, whose size is its length."""

    has_programs = False

    def __init__(self, settings: RegisterSettings, rng: Stream) -> None:
        super().__init__(settings, rng, settings.max_size)
        for name in _FOR_REGISTERS:
            if getattr(settings, name) != RegisterSettings.model_fields[name].default:
                raise InputError(f"engine.{name} does not apply to T7 code; leave it out")
        self._opcodes = opcodes_named(settings.functions)

    def random_instructions(self, count: int) -> np.ndarray:
        """Draws as for code of 256 instructions or more, so that every address suits any opcode that mutation gives."""
        return random_code(count, max(self.max_length, 1 << DATA_BITS), self._opcodes, self._rng)

    def redraw(self, words: np.ndarray, places: np.ndarray) -> None:
        opcodes = field_of(words[places], OPCODE)
        masks = _MASKS[opcodes, (uniforms(self._rng, len(places)) * _FIELD_COUNTS[opcodes]).astype(np.int64)]
        words[places] = words[places] & ~masks | self.random_instructions(len(places)) & masks

    def express(self, genomes: Forest) -> Expressed:
        return Expressed(genomes, sizes=genomes.sizes)

    def lift(self, program: Graph) -> str:
        return "its genomes are not expressions"
