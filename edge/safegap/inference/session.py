"""One ONNX classifier, checked before it is used."""

import hashlib
import logging
from collections.abc import Sequence
from functools import cache
from itertools import starmap
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from safegap.errors import ModelError
from safegap.inference.manifest import ModelSpec

INPUT = "features"
OUTPUT = "probabilities"
TOLERANCE = 1e-4
_FATAL_ONLY = 4

log = logging.getLogger(__name__)


class OnnxModel:
    def __init__(self, spec: ModelSpec, content: bytes) -> None:
        """Raises ModelError unless `content` has the spec's hash and gives its known answers."""
        if hashlib.sha256(content).hexdigest() != spec.sha256:
            raise ModelError("its SHA-256 is not the manifest's; the file is damaged or replaced")
        self.spec = spec
        self.content = content
        self.failure: str | None = None
        # onnxruntime's exceptions share no base class of their own.
        try:
            self._open(content)
            rows = np.array([answer.row for answer in spec.known_answers], dtype=np.float32)
            expected = np.array([answer.probabilities for answer in spec.known_answers])
            given = self._session.run([OUTPUT], {INPUT: rows})[0]
        except Exception as error:
            raise ModelError(f"onnxruntime cannot run it: {_one_line(error)}") from error
        if rows.shape[1] != len(spec.features) or given.shape[1:] != (len(spec.classes),):
            raise ModelError("its features or classes are not those in the manifest")
        if given.shape != expected.shape or not np.allclose(given, expected, 0, TOLERANCE):
            raise ModelError("this onnxruntime does not give the manifest's known answers")

    def __reduce__(self) -> tuple[type["OnnxModel"], tuple[ModelSpec, bytes]]:
        return OnnxModel, (self.spec, self.content)

    def _open(self, content: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.inter_op.allow_spinning", "0")
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = _FATAL_ONLY
        self._session = onnxruntime.InferenceSession(
            content, options, providers=["CPUExecutionProvider"], enable_fallback=0
        )

    def run(self, rows: Sequence[Sequence[float]]) -> list[list[float]]:
        """Each row's class probabilities; nothing from the first time that the runtime fails."""
        answers: list[list[float]] = self._run(_table(rows)).tolist()
        return answers

    def run_stages(self, rows: Sequence[Sequence[float]], stages: int) -> list[list[float]]:
        """For each row, the last class's probability as the last feature counts up from 0."""
        width = len(self.spec.features)
        # Joining the stages' numbers with a row's bytes puts that row before each of them.
        packed = [row.join(_stages(stages)) for row in starmap(_row(width - 1).pack, rows)]
        given = self._run(np.ndarray((len(rows) * stages, width), np.float32, b"".join(packed)))
        answers: list[list[float]] = given[:, -1].reshape(-1, stages).tolist()
        return answers

    def _run(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        if len(inputs) and not self.failure:
            try:
                given: NDArray[np.float32] = self._session.run([OUTPUT], {INPUT: inputs})[0]
                return given
            except Exception as error:
                self.failure = f"{self.spec.file} failed and is no longer used: {_one_line(error)}"
                log.error(self.failure)
        return np.empty((0, len(self.spec.classes)), dtype=np.float32)


def _table(rows: Sequence[Sequence[float]]) -> NDArray[np.float32]:
    """Packing the rows is over twice as quick as `np.array`, which inspects every number."""
    width = len(rows[0]) if rows else 0
    return np.ndarray((len(rows), width), np.float32, b"".join(starmap(_row(width).pack, rows)))


@cache
def _row(width: int) -> Struct:
    return Struct(f"{width}f")


@cache
def _stages(count: int) -> list[bytes]:
    return [b"", *map(_row(1).pack, range(count))]


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
