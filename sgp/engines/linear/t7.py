"""Linear GP on T7 code. A genome is its own program: with jumps, no instruction is known to be dead."""

import numpy as np

from sgp.engines.linear.sequences import Sequences
from sgp.engines.linear.settings import LinearSettings
from sgp.engines.t7.code import DATA_BITS, FIELDS_OF, OPCODE, drawn, field_of, mask_of, opcodes_named
from sgp.errors import InputError
from sgp.genomes.representation import Expressed
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.randomness import Stream, uniforms

_FOR_REGISTERS = ["registers", "protect_inputs", "skip_rate", "constants", "random_constants", "max_depth"]
_MASKS = np.array(
    [[mask_of(field) for field in (OPCODE, *fields, *[OPCODE] * (3 - len(fields)))] for fields in FIELDS_OF]
)
_FIELD_COUNTS = np.array([1 + len(fields) for fields in FIELDS_OF])


class T7Code(Sequences):
    has_programs = False

    def __init__(self, settings: LinearSettings, rng: Stream) -> None:
        super().__init__(settings, rng, settings.max_size)
        for name in _FOR_REGISTERS:
            if getattr(settings, name) != LinearSettings.model_fields[name].default:
                raise InputError(f"engine.{name} does not apply to T7 code; leave it out")
        self._opcodes = opcodes_named(settings.functions)

    def drawn(self, count: int) -> np.ndarray:
        """With places of a byte or more, every address suits every opcode that a mutation may give it."""
        return drawn(count, max(self.max_length, 1 << DATA_BITS), self._opcodes, self._rng)

    def redraw(self, words: np.ndarray, places: np.ndarray) -> None:
        opcodes = field_of(words[places], OPCODE)
        masks = _MASKS[opcodes, (uniforms(self._rng, len(places)) * _FIELD_COUNTS[opcodes]).astype(np.int64)]
        words[places] = words[places] & ~masks | self.drawn(len(places)) & masks

    def express(self, genomes: Forest) -> Expressed:
        return Expressed(genomes, sizes=genomes.sizes)

    def lift(self, program: Graph) -> str:
        return "its genomes are not expressions"
