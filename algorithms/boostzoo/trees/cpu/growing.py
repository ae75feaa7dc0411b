"""The order in which a tree's nodes are split, by one thread or by a team.

Only the smaller child of a split is summed from its rows. The larger takes over the parent's
histogram, less its sibling's. A thread goes depth first, so its histograms form a stack no deeper
than log2(entries). A team splits the largest nodes together, sharing out their rows or their
blocks. Then each thread takes subtrees by itself, and no one waits until the tree is done.
"""

from typing import NamedTuple

import numpy as np
from numba import prange

from boostzoo.runtime.compiled import glue, inlined, inner, inner_parallel, kernel, part_of
from boostzoo.trees.cpu.cuts import find_cut
from boostzoo.trees.cpu.gains import GAIN, LUCK, NO_SPLIT, SLOT, is_mixed, list_labels, offer
from boostzoo.trees.cpu.histogram import fill, list_filled, merge, subtract
from boostzoo.trees.cpu.lanes import take_next
from boostzoo.trees.cpu.layout import BLOCK_SLOT, FIRST_SLOT, N_SLOTS, RUN, Layout
from boostzoo.trees.cpu.sapling import (
    DEPTH,
    NEXT_SUBTREE,
    SALT,
    START,
    STOP,
    Sapling,
    branch,
    harvest,
    mark_members,
    other_half,
    partition,
    plant,
    share_entries,
)
from boostzoo.trees.cpu.subsets import Rules, find_subset
from boostzoo.trees.cpu.table import Table

SUBTREES_A_THREAD = 6  # at most
_NONE = -1
_WORTH_SHARING = 20_000  # entries to partition
# What a team does at once.
_PARTITION, _REGROUP, _FILL, _SEARCH, _SUBTREES = range(5)


class Workspace(NamedTuple):
    """Memory that every tree reuses. Each thread has a stack of histograms, after the team's."""

    sums: np.ndarray  # (histograms, slots, width)
    seen: np.ndarray  # (histograms, slots)
    in_set: np.ndarray  # (histograms, slots) the side of each category in a block's best split
    splits: np.ndarray  # (histograms, blocks, 8): each block's best, on a cache line of its own
    stacks: np.ndarray  # (threads, 2, height) a node, and the histogram that it is given
    slots: np.ndarray  # (threads, a block's slots) room for lists
    steps: np.ndarray  # likewise
    labels: np.ndarray  # (threads, width)
    floats: np.ndarray  # (threads, 2, a block's slots)
    scratch: np.ndarray  # (threads, rows, width)
    marks: np.ndarray  # (threads, codes) all 0 between uses


class Siblings(NamedTuple):
    """Two nodes and their histograms. The large one's is still that of their parent."""

    small: int
    large: int  # _NONE beside the root
    small_histogram: int
    large_histogram: int


@kernel()
@glue
def grow_alone(
    table: Table,
    layout: Layout,
    space: Workspace,
    rules: Rules,
    entries: np.ndarray,
    amounts: np.ndarray,
    total: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, ...]:
    tree = plant(entries, amounts, total, rules.max_depth, space.marks.shape[1], seed)
    root = np.int64(0)
    if _is_open(tree, root, rules):
        _grow_below(table, layout, space, rules, tree, root, root, root, np.bool_(False))
    return harvest(tree, layout)


@kernel()
@glue
def grow_together(
    table: Table,
    layout: Layout,
    space: Workspace,
    rules: Rules,
    entries: np.ndarray,
    amounts: np.ndarray,
    total: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, ...]:
    tree = plant(entries, amounts, total, rules.max_depth, space.marks.shape[1], seed)
    threads, nodes = len(space.stacks), tree.nodes
    waiting = np.full(threads * SUBTREES_A_THREAD, _NONE)  # the node that has each histogram
    counts = np.zeros(threads, np.int64)
    shares_rows = len(layout.starts) < threads
    pair = Siblings(np.int64(0), np.int64(_NONE), np.int64(0), np.int64(_NONE))
    is_pending = _is_open(tree, pair.small, rules)
    while True:
        if is_pending:
            for step in range(_FILL if shares_rows else _SEARCH, _SEARCH + 1):
                _together(step, table, layout, space, rules, tree, pair, counts)
            if _has_split(space, pair.small_histogram):
                waiting[pair.small_histogram] = pair.small
            if pair.large != _NONE and _has_split(space, pair.large_histogram):
                waiting[pair.large_histogram] = pair.large

        largest, free = _largest(tree, waiting), _NONE
        for histogram in range(len(waiting)):
            free = histogram if free == _NONE and waiting[histogram] == _NONE else free
        if largest == _NONE or free == _NONE:
            break
        node = waiting[largest]
        start, count = nodes[node, START], nodes[node, STOP] - nodes[node, START]
        if 4 * threads * count <= len(entries):  # half of one thread's share
            break

        waiting[largest] = _NONE
        left = _split(layout, space, tree, np.int64(0), node, largest)
        is_pending = _is_open(tree, left, rules) or _is_open(tree, left + 1, rules)
        if not is_pending:
            continue
        if count < _WORTH_SHARING:
            small, large = _send_entries(table, tree, node, left, space.marks[0])
        else:
            mark_members(tree, node, space.marks[0], np.int64(1))
            pair = Siblings(node, pair.large, largest, largest)
            for step in range(_PARTITION, _REGROUP + 1):
                _together(step, table, layout, space, rules, tree, pair, counts)
            mark_members(tree, node, space.marks[0], np.int64(0))
            small, large = share_entries(tree, left, start, _sum(counts), count)
        pair = Siblings(small, large, free, largest)

    subtrees, n_subtrees = np.empty(2 * len(waiting), np.int64), 0
    while _largest(tree, waiting) != _NONE:
        largest = _largest(tree, waiting)
        subtrees[2 * n_subtrees], subtrees[2 * n_subtrees + 1] = waiting[largest], largest
        waiting[largest], n_subtrees = _NONE, n_subtrees + 1
    if n_subtrees:
        queue = subtrees[: 2 * n_subtrees]
        _together(np.int64(_SUBTREES), table, layout, space, rules, tree, pair, queue)
    return harvest(tree, layout)


@inner_parallel
@glue
def _together(
    step: int,
    table: Table,
    layout: Layout,
    space: Workspace,
    rules: Rules,
    tree: Sapling,
    pair: Siblings,
    shared: np.ndarray,
) -> None:
    for thread in prange(len(space.stacks)):
        _take_part(np.int64(thread), step, table, layout, space, rules, tree, pair, shared)


@inner
@glue
def _take_part(
    thread: int,
    step: int,
    table: Table,
    layout: Layout,
    space: Workspace,
    rules: Rules,
    tree: Sapling,
    pair: Siblings,
    shared: np.ndarray,
) -> None:
    """One thread's part of a step. `shared` is a queue of subtrees, or a count for each thread."""
    threads, n_blocks = len(space.stacks), len(layout.starts)
    if step == _SUBTREES:
        while True:
            at = 2 * take_next(tree.counters, NEXT_SUBTREE, 1)
            if at >= len(shared):
                return
            node, histogram = shared[at], shared[at + 1]
            _grow_below(table, layout, space, rules, tree, thread, node, histogram, np.bool_(True))

    node = tree.nodes[pair.small]
    entries = tree.entries[node[START] : node[STOP]]
    span = part_of(len(entries), thread, threads)
    spare = tree.entries[other_half(tree, node[START]) :][span]
    if step == _PARTITION:
        shared[thread] = partition(node, table, space.marks[0], entries[span], spare)
    elif step == _REGROUP:
        n_left, left_before = shared[thread], _sum(shared[:thread])
        lefts, rights = entries[left_before:], entries[_sum(shared) + span.start - left_before :]
        for i in range(n_left):
            lefts[i] = spare[i]
        for i in range(len(spare) - n_left):
            rights[i] = spare[np.uint64(n_left + i)]
    elif step == _FILL:
        own = space.stacks[thread, 1, 1] if thread else pair.small_histogram
        sums, seen, room = space.sums[own], space.seen[own], space.slots[thread]
        for block in range(n_blocks):
            fill(layout, block, entries[span], tree.amounts, sums, seen, room)
    else:
        for block in range(thread, n_blocks, threads):
            _search(layout, space, rules, tree, thread, block, pair, n_blocks < threads)


@inner
@glue
def _grow_below(
    table: Table,
    layout: Layout,
    space: Workspace,
    rules: Rules,
    tree: Sapling,
    thread: int,
    root: int,
    histogram: int,
    is_searched: bool,
) -> None:
    stack, histograms = space.stacks[thread, 0], space.stacks[thread, 1]
    stack[0], histograms[0], top = root, histogram, 0
    pair, is_pending = Siblings(root, np.int64(_NONE), histogram, histogram), not is_searched
    while top >= 0:
        for block in range(len(layout.starts) if is_pending else 0):
            _search(layout, space, rules, tree, thread, block, pair, np.bool_(False))
        node, histogram, is_pending = stack[top], histograms[top], False
        if _has_split(space, histogram):
            left = _split(layout, space, tree, thread, node, histogram)
            is_pending = _is_open(tree, left, rules) or _is_open(tree, left + 1, rules)
            if is_pending:
                small, large = _send_entries(table, tree, node, left, space.marks[thread])
                pair = Siblings(small, large, histograms[top + 1], histogram)
                stack[top], stack[top + 1] = large, small
        top += 1 if is_pending else -1


@inner
@glue
def _search(
    layout: Layout,
    space: Workspace,
    rules: Rules,
    tree: Sapling,
    thread: int,
    block: int,
    pair: Siblings,
    is_in_parts: bool,
) -> None:
    """Within one block, make two siblings' histograms and find the best split of each.

    With `is_in_parts`, each thread has summed its share of the small one's entries already.
    """
    first, stop = layout.blocks[block, BLOCK_SLOT], layout.blocks[block + 1, BLOCK_SLOT]
    sums, seen = space.sums[pair.small_histogram], space.seen[pair.small_histogram]
    room, steps = space.slots[thread], space.steps[thread]
    scratch, floats = space.scratch[thread], space.floats[thread]
    if is_in_parts:
        for other in range(1, len(space.stacks)):
            part = space.stacks[other, 1, 1]
            count = list_filled(space.sums[part], space.seen[part], first, stop, room)
            merge(room[:count], space.sums[part], sums, seen)
    else:
        entries = tree.entries[tree.nodes[pair.small, START] : tree.nodes[pair.small, STOP]]
        fill(layout, block, entries, tree.amounts, sums, seen, room)

    count = list_filled(sums, seen, first, stop, room)
    for sibling in range(1 if pair.large == _NONE else 2):
        node = pair.large if sibling else pair.small
        histogram = pair.large_histogram if sibling else pair.small_histogram
        best, total, salt = (
            space.splits[histogram, block],
            tree.totals[node],
            tree.nodes[node, SALT],
        )
        best[GAIN], best[LUCK] = NO_SPLIT, -1
        if not _is_open(tree, node, rules):
            continue
        if sibling:
            if count:
                subtract(room[:count], sums, space.sums[histogram], space.seen[histogram])
            sums, seen = space.sums[histogram], space.seen[histogram]
            count = list_filled(sums, seen, first, stop, room)

        labels = space.labels[thread][: list_labels(total, rules.paired, space.labels[thread])]
        at = _first_from(room[:count], rules.first_category)
        given = sums, total, labels
        find_cut(layout.slots, room[:at], *given, rules.paired, salt, scratch, floats[0], best)
        while at < count:
            feature = np.int64(layout.slots[RUN, room[at]] >> 2)
            end = layout.features[feature, FIRST_SLOT] + layout.features[feature, N_SLOTS]
            slots = room[at : at + _first_from(room[at:count], end)]
            at += len(slots)
            if len(slots) > 1:
                gain, chosen = find_subset(slots, *given, rules, best[GAIN], scratch, floats, steps)
                if chosen and offer(best, gain, salt, feature, np.int64(0)):
                    best[SLOT], in_set = slots[0], space.in_set[histogram]
                    for i in range(len(slots)):
                        in_set[slots[i]] = chosen >> steps[i] & 1


@inlined
def _first_from(slots: np.ndarray, least: int) -> int:
    """The place of the first of these rising slots that is `least` or more."""
    if len(slots) == 0 or slots[-1] < least:
        return len(slots)
    low, high = 0, len(slots)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if slots[middle] < least else (low, middle)
    return low


@inlined
def _is_open(tree: Sapling, node: int, rules: Rules) -> bool:
    return tree.nodes[node, DEPTH] < rules.max_depth and is_mixed(tree.totals[node], rules.paired)


@inner
def _best(splits: np.ndarray) -> int:
    best = 0
    for block in range(1, len(splits)):
        if (splits[block, GAIN], splits[block, LUCK]) > (splits[best, GAIN], splits[best, LUCK]):
            best = block
    return best


@inlined
def _has_split(space: Workspace, histogram: int) -> bool:
    return space.splits[histogram, _best(space.splits[histogram]), GAIN] != NO_SPLIT


@inlined
def _split(
    layout: Layout, space: Workspace, tree: Sapling, thread: int, node: int, histogram: int
) -> int:
    split = space.splits[histogram, _best(space.splits[histogram])]
    sums, seen, in_set = space.sums[histogram], space.seen[histogram], space.in_set[histogram]
    return branch(tree, node, split, layout, sums, seen, in_set, space.slots[thread])


@inlined
def _send_entries(
    table: Table, tree: Sapling, node: int, left: int, marks: np.ndarray
) -> tuple[int, int]:
    entries = tree.entries[tree.nodes[node, START] : tree.nodes[node, STOP]]
    start = other_half(tree, tree.nodes[node, START])
    mark_members(tree, node, marks, np.int64(1))
    n_left = partition(tree.nodes[node], table, marks, entries, tree.entries[start:])
    mark_members(tree, node, marks, np.int64(0))
    return share_entries(tree, left, start, n_left, len(entries))


@inner
def _largest(tree: Sapling, waiting: np.ndarray) -> int:
    largest, most = _NONE, 0
    for histogram in range(len(waiting)):
        node = waiting[histogram]
        if node != _NONE and tree.nodes[node, STOP] - tree.nodes[node, START] > most:
            largest, most = histogram, tree.nodes[node, STOP] - tree.nodes[node, START]
    return largest


@inlined
def _sum(counts: np.ndarray) -> int:
    total = 0
    for count in counts:
        total += count
    return total
