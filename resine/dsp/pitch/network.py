"""The pitch network as one kernel: the fast twin of `resine.models.pitch_network`.

Each 20 ms step passes through all the layers while it is still in the processor's cache.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from resine.core.decoding import BIN_COUNT
from resine.dsp.jit import kernel, subroutine
from resine.dsp.pitch.layers import (
    TILE_CHANNELS,
    add_products,
    add_to_cells,
    strongest_cell,
    widened,
)
from resine.dsp.pitch.salience import BINS_PER_CELL, CELLS, GRID_BINS, GRID_CHANNELS, template_bins
from resine.dsp.simd.lanes import LANES, load, splat, store

_NO_FLOOR = -1e30
_GRID_MARGIN = 192  # empty bins to either side, for templates that reach past the grid
_ROW_BINS = GRID_BINS + 2 * _GRID_MARGIN


class CellWeights(NamedTuple):
    """Every width is filled to whole tiles."""

    template_offsets: np.ndarray
    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    register: np.ndarray  # flat [cells, width], with the second layer's bias
    dilations: np.ndarray
    blocks: np.ndarray  # [blocks, 3 steps, 3 cells * width, width]
    block_biases: np.ndarray
    rivals: np.ndarray  # [every other block, width, width]
    rival_biases: np.ndarray
    bins: np.ndarray
    bin_biases: np.ndarray  # flat [cells, TILE_CHANNELS]


class PitchSearch:
    """Made from a model's named arrays."""

    def __init__(self, arrays: Mapping[str, np.ndarray], dilations: tuple[int, ...]) -> None:
        def stacked(layer: str, part: str, count: int) -> np.ndarray:
            return np.stack([arrays[f"pitch/{layer}_{i}/{part}"] for i in range(count)])

        self._width, ratios = len(arrays["pitch/second/bias"]), len(arrays["pitch/between"])
        first = np.hstack(
            [arrays[f"pitch/{n}"].reshape(ratios, -1) for n in ("first/kernel", "between")]
        )
        offsets = _GRID_MARGIN + template_bins()[:, :1] + _ROW_BINS * np.arange(GRID_CHANNELS)
        blocks = widened(stacked("block", "kernel", len(dilations)), 3, 4)
        rival_count = (len(dilations) + 1) // 2
        self._cells = CellWeights(
            offsets.ravel(),
            widened(first.reshape(offsets.size, -1), 1),
            widened(arrays["pitch/first/bias"], 0),
            widened(arrays["pitch/second/kernel"], 0, 1),
            widened(arrays["pitch/register"] + arrays["pitch/second/bias"], 1).ravel(),
            np.array(dilations, np.int64),
            blocks.reshape(len(blocks), 3, -1, blocks.shape[-1]),
            widened(stacked("block", "bias", len(dilations)), 1),
            widened(stacked("rivals", "kernel", rival_count), 1, 2),
            widened(stacked("rivals", "bias", rival_count), 1),
            widened(arrays["pitch/bins/kernel"], 0, 1),
            np.tile(widened(arrays["pitch/bins/bias"], 0), CELLS),
        )
        self._voicing = [
            (arrays[f"pitch/{name}/kernel"], arrays[f"pitch/{name}/bias"])
            for name in ("voicing_near", "voicing_far", "voicing")
        ]

    def __call__(self, grid: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Logits for the bins and for voicing, two frames for each step of the salience grid."""
        logits, summary, spread = _search(grid, self._cells)
        summary = 0.3 * summary[..., : self._width].reshape(len(grid), -1)
        states = np.hstack([summary, levels, 0.5 * np.log(spread[:, None]) - 0.5])
        for weights, bias in self._voicing[:-1]:
            edge = np.zeros((len(weights) // 2, states.shape[1]), np.float32)
            padded = np.vstack([edge, states, edge])
            products = (padded[i : i + len(grid)] @ tap for i, tap in enumerate(weights))
            states = np.maximum(sum(products, bias), 0)
        weights, bias = self._voicing[-1]
        return logits, (states @ weights + bias).ravel()


@kernel
def _search(grid: np.ndarray, weights: CellWeights) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    steps, width, delay = len(grid), weights.second.shape[1], sum(weights.dilations)
    logits = np.empty((2 * steps, BIN_COUNT), np.float32)
    summary = np.empty((steps, 1 + len(weights.rivals), width), np.float32)
    spread = np.empty(steps, np.float32)
    # Rings of recent steps. A block's inputs have an empty cell at either end.
    states = np.empty((delay + 1, CELLS * width), np.float32)
    ring = 2 * max(weights.dilations) + 1
    inputs = np.zeros((len(weights.blocks), ring, (CELLS + 2) * width), np.float32)
    row = np.zeros(GRID_CHANNELS * _ROW_BINS, np.float32)
    counting = np.arange(max(3 * width, len(weights.first_bias)))
    for newest in range(steps + delay):
        step = newest
        if step < steps:
            _match_templates(grid[step], row, weights, counting, states[step % len(states)])
        for block, dilation in enumerate(weights.dilations):
            recent = inputs[block, : 2 * dilation + 1]
            arriving = recent[step % len(recent), width:-width]
            if 0 <= step < steps:
                _prepare(states[step % len(states)], weights, block, summary[step], arriving)
            elif step >= steps:
                arriving.fill(0)
            step -= dilation
            if 0 <= step < steps:
                state = states[step % len(states)]
                add_to_cells(state, weights.block_biases[block], _NO_FLOOR, state)
                for tap in range(3):
                    source = recent[(step + (tap - 1) * dilation) % len(recent)]
                    taps = weights.blocks[block, tap]
                    add_products(source, width, counting[: 3 * width], taps, state, CELLS)
        if step >= 0:
            own = logits[2 * step : 2 * step + 2]
            spread[step] = _read_out(
                states[step % len(states)], weights, counting, own, summary[step, 0]
            )
    return logits, summary, spread


@subroutine
def _match_templates(
    grid: np.ndarray, row: np.ndarray, weights: CellWeights, counting: np.ndarray, state: np.ndarray
) -> None:
    for channel in range(GRID_CHANNELS):
        for i in range(0, GRID_BINS, LANES):
            store(row, channel * _ROW_BINS + _GRID_MARGIN + i, load(grid, (channel, i)))
    width = len(weights.first_bias)
    matched = np.zeros(CELLS * width, np.float32)
    add_products(row, BINS_PER_CELL, weights.template_offsets, weights.first, matched, CELLS)
    add_to_cells(matched, weights.first_bias, 0.0, matched)
    for i in range(0, len(state), LANES):
        store(state, i, load(weights.register, i))
    add_products(matched, width, counting[:width], weights.second, state, CELLS)


@subroutine
def _prepare(
    state: np.ndarray, weights: CellWeights, block: int, summary: np.ndarray, inputs: np.ndarray
) -> None:
    """A block's rectified inputs. Every other block, each cell hears how well its rivals do."""
    bias = np.zeros(summary.shape[1], np.float32)
    if block % 2 == 0:
        strongest = summary[1 + block // 2]
        strongest_cell(state, strongest)
        for channel in range(0, len(bias), LANES):
            total = load(weights.rival_biases, (block // 2, channel))
            for k in range(len(bias)):
                total = total + load(weights.rivals, (block // 2, k, channel)) * strongest[k]
            store(bias, channel, 0 - total)
    add_to_cells(state, bias, 0.0, inputs)


@subroutine
def _read_out(
    state: np.ndarray,
    weights: CellWeights,
    counting: np.ndarray,
    logits: np.ndarray,
    at_pitch: np.ndarray,
) -> float:
    """Fill two frames of logits and the mean state at the pitch; return how spread out that is."""
    width = len(at_pitch)
    add_to_cells(state, np.zeros(width, np.float32), 0.0, state)
    cells = weights.bin_biases.copy()
    add_products(state, width, counting[:width], weights.bins, cells, CELLS)
    best = np.float32(_NO_FLOOR)
    for cell in range(CELLS):
        for i in range(BINS_PER_CELL):
            logits[0, BINS_PER_CELL * cell + i] = cells[TILE_CHANNELS * cell + i]
            logits[1, BINS_PER_CELL * cell + i] = cells[TILE_CHANNELS * cell + BINS_PER_CELL + i]
        best = max(best, cells[TILE_CHANNELS * cell + BINS_PER_CELL // 2])
    attention = np.empty(CELLS, np.float32)
    for cell in range(CELLS):
        attention[cell] = np.exp(
            max(cells[TILE_CHANNELS * cell + BINS_PER_CELL // 2] - best, np.float32(-30))
        )
    spread = sum(attention)
    for channel in range(0, width, LANES):
        total = splat(0.0)
        for cell in range(CELLS):
            total = total + load(state, cell * width + channel) * attention[cell]
        store(at_pitch, channel, total / spread)
    return float(spread)
