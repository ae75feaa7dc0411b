"""A tree while it grows, and the steps that split one of its nodes."""

from typing import NamedTuple

import numpy as np

from boostzoo.runtime.compiled import allocating, inlined, inner
from boostzoo.trees.codes import MAX_BINS, MISSING
from boostzoo.trees.cpu.cuts import cut_at, sends_gaps_right
from boostzoo.trees.cpu.gains import SLOT, TAKES_GAPS, scramble
from boostzoo.trees.cpu.histogram import LOW_HALF, add_slot, clear_slot, list_filled
from boostzoo.trees.cpu.lanes import WORD, prefetch, take_next
from boostzoo.trees.cpu.layout import (
    ALL_LISTED,
    CATEGORIES,
    FIRST_SLOT,
    MEDIAN,
    N_CODES,
    N_SLOTS,
    RUN,
    SLOT_CODE,
    UNLISTED,
    Layout,
)
from boostzoo.trees.cpu.table import Table, is_sparse, sparse_code
from boostzoo.trees.nodes import BY_SET, CUT, FEATURE, GAPS_LEFT, GAPS_RIGHT, KIND, LEAF_CUT, LEFT

# Further columns of `Sapling.nodes`. A split by set lists N_MEMBERS of `members`, from its CUT.
DEPTH, START, STOP, SALT, N_MEMBERS = range(4, 9)
# Items of `Sapling.counters`, each on a cache line of its own.
NEXT_NODE, NEXT_MEMBER, NEXT_SUBTREE = 0, 8, 16
_AHEAD = 32  # entries


class Sapling(NamedTuple):
    """Threads add nodes as they come, so nothing may depend on a node's number."""

    nodes: np.ndarray  # (capacity, 16)
    totals: np.ndarray  # (capacity, width)
    members: np.ndarray  # the codes that splits by set send right
    counters: np.ndarray
    # Twice as long as the entries. A node's lie from START to STOP in one half, and its
    # children's at the same place in the other.
    entries: np.ndarray
    amounts: np.ndarray


@allocating
def plant(
    entries: np.ndarray,
    amounts: np.ndarray,
    total: np.ndarray,
    max_depth: int,
    most_codes: int,
    seed: int,
) -> Sapling:
    n = len(entries) // 2
    capacity = min(2 * n + 1, 2 << min(max_depth, 32))
    members = np.empty(min(max_depth * n, capacity // 2 * most_codes), np.uint16)
    nodes, totals = np.empty((capacity, 16), np.int64), np.empty((capacity, len(total)), np.int32)
    tree = Sapling(nodes, totals, members, np.zeros(24, np.int64), entries, amounts)
    _add_leaf(tree, take_next(tree.counters, NEXT_NODE, 1), np.int64(0), seed)
    nodes[0, START], nodes[0, STOP] = 0, n
    add_slot(total, np.int64(0), totals[0])
    return tree


@inlined
def _add_leaf(tree: Sapling, number: int, depth: int, salt: int) -> None:
    node = tree.nodes[number]
    node[FEATURE], node[CUT], node[KIND], node[LEFT] = 0, LEAF_CUT, GAPS_LEFT, number
    node[DEPTH], node[SALT], node[N_MEMBERS] = depth, scramble(salt), 0
    clear_slot(tree.totals, number, tree.totals.shape[1])


@inner
def branch(
    tree: Sapling,
    number: int,
    split: np.ndarray,
    layout: Layout,
    sums: np.ndarray,
    seen: np.ndarray,
    in_set: np.ndarray,
    room: np.ndarray,
) -> int:
    """Give a node its split and two children, with their totals from its histogram."""
    node, left = tree.nodes[number], take_next(tree.counters, NEXT_NODE, 2)
    for child in range(2):
        _add_leaf(tree, left + child, node[DEPTH] + 1, node[SALT] + 1 + child)
    run = layout.slots[RUN, int(split[SLOT])]
    node[FEATURE], node[LEFT] = run >> 2, left
    first = layout.features[run >> 2, FIRST_SLOT]
    stop = first + layout.features[run >> 2, N_SLOTS]
    slots = room[: list_filled(sums, seen, first & -WORD, stop, room)]
    while slots[0] < first:  # whole words were listed
        slots = slots[1:]
    while slots[-1] >= stop:
        slots = slots[:-1]
    if run & 3 == CATEGORIES:
        _split_by_set(tree, node, layout.slots[SLOT_CODE], slots, sums, in_set)
    else:
        _split_at_cut(node, tree.totals[number], tree.totals[left:], split, layout, slots, sums)
    return left


@inlined
def _split_by_set(
    tree: Sapling,
    node: np.ndarray,
    codes: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
    in_set: np.ndarray,
) -> None:
    """The lighter side goes right, so that categories with no rows go with the heavier."""
    children, n_inside, lead = tree.totals[node[LEFT] :], 0, 0
    for slot in slots:
        add_slot(sums, slot, children[in_set[slot]])
        n_inside += in_set[slot]
    for column in range(children.shape[1]):
        lead += children[1, column] - children[0, column]
    set_is_lighter = lead <= 0
    for column in range(0 if set_is_lighter else children.shape[1]):
        children[0, column], children[1, column] = children[1, column], children[0, column]
    node[KIND], node[N_MEMBERS] = BY_SET, n_inside if set_is_lighter else len(slots) - n_inside
    # One more place is taken, for the codes that are written only to be overwritten.
    at = node[CUT] = take_next(tree.counters, NEXT_MEMBER, node[N_MEMBERS] + 1)
    for slot in slots:
        tree.members[np.uint64(at)] = codes[slot]
        at += in_set[slot] == set_is_lighter


@inlined
def _split_at_cut(
    node: np.ndarray,
    whole: np.ndarray,
    children: np.ndarray,
    split: np.ndarray,
    layout: Layout,
    slots: np.ndarray,
    sums: np.ndarray,
) -> None:
    about, best_slot = layout.features[node[FEATURE]], np.uint32(split[SLOT])
    cut = cut_at(layout.slots, best_slot)
    gaps_right = sends_gaps_right(layout.slots, best_slot, split[TAKES_GAPS] != 0)
    below, above, has_gaps = MISSING, MAX_BINS + 1, False  # the nearest codes that have rows
    for slot in slots:
        code = layout.slots[SLOT_CODE, slot]
        has_gaps |= code == MISSING
        add_slot(sums, slot, children[int(gaps_right if code == MISSING else code > cut)])
        below, above = (below, min(above, code)) if code > cut else (max(below, code), above)
    code = about[UNLISTED]
    for column in range(0 if code == ALL_LISTED else len(whole)):
        rest = whole[column] - children[0, column] - children[1, column]
        children[int(code > cut), column] += rest
        if rest:
            below, above = (below, min(above, code)) if code > cut else (max(below, code), above)

    if below == MISSING or above > MAX_BINS:  # gaps against all else
        node[CUT] = MISSING if below == MISSING else MAX_BINS
    else:
        node[CUT] = (below + above - 1) // 2
    goes_right = gaps_right if has_gaps else about[MEDIAN] > node[CUT]
    node[KIND] = GAPS_RIGHT if goes_right else GAPS_LEFT


@inlined
def mark_members(tree: Sapling, number: int, marks: np.ndarray, mark: int) -> None:
    node = tree.nodes[number]
    for member in range(node[CUT], node[CUT] + node[N_MEMBERS]):
        marks[tree.members[member]] = mark


@inlined
def other_half(tree: Sapling, place: int) -> int:
    half = len(tree.entries) // 2
    return place + half if place < half else place - half


@inner
def partition(
    node: np.ndarray, table: Table, marks: np.ndarray, entries: np.ndarray, out: np.ndarray
) -> int:
    """Write the left child's entries to the front of `out` and the right's to the back."""
    feature, kind = node[FEATURE], node[KIND]
    cut, n_left, last = node[CUT] - kind, 0, len(entries) - 1
    # Each entry is written to both sides, and the one that does not advance is overwritten.
    if is_sparse(table):
        for i in range(len(entries)):
            code = sparse_code(table, entries[i] & LOW_HALF, feature)
            out[np.uint64(n_left)] = out[np.uint64(last - i + n_left)] = entries[i]
            n_left += (code - kind) & 0xFFFF <= cut
        return n_left
    column = table.columns[feature]
    for i in range(len(entries)):
        prefetch(column, entries[np.uint64(min(i + _AHEAD, last))] & LOW_HALF)
        entry = entries[i]
        code = column[entry & LOW_HALF]
        out[np.uint64(n_left)] = out[np.uint64(last - i + n_left)] = entry
        n_left += marks[code] == 0 if kind == BY_SET else (code - kind) & 0xFFFF <= cut
    return n_left


@inlined
def share_entries(tree: Sapling, left: int, start: int, n_left: int, count: int) -> tuple[int, int]:
    """Record where two children's entries lie. Gives the child with fewer, then the other."""
    nodes, middle = tree.nodes, start + n_left
    nodes[left, START], nodes[left, STOP] = start, middle
    nodes[left + 1, START], nodes[left + 1, STOP] = middle, start + count
    return (left, left + 1) if 2 * n_left <= count else (left + 1, left)


@allocating
def harvest(tree: Sapling, layout: Layout) -> tuple[np.ndarray, ...]:
    """The nodes in order of depth, their sets, their depths and their totals."""
    count, width = tree.counters[NEXT_NODE], tree.totals.shape[1]
    order, nodes = np.empty(count, np.int64), np.empty((count, 4), np.uint32)
    depths, totals = np.empty(count, np.int64), np.empty((count, width), np.int32)
    order[0], placed, n_words = 0, 1, 0
    for i in range(count):
        node = tree.nodes[order[i]]
        nodes[i, FEATURE], nodes[i, CUT], nodes[i, KIND] = node[FEATURE], node[CUT], node[KIND]
        nodes[i, LEFT], depths[i] = i, node[DEPTH]
        clear_slot(totals, i, width)
        add_slot(tree.totals, order[i], totals[i])
        if node[LEFT] != order[i]:
            nodes[i, LEFT], order[placed], order[placed + 1] = placed, node[LEFT], node[LEFT] + 1
            placed += 2
        if node[KIND] == BY_SET:
            nodes[i, CUT] = n_words
            n_words += (layout.features[node[FEATURE], N_CODES] + 31) // 32
    sets = np.zeros(n_words, np.uint32)
    for i in range(count):
        node = tree.nodes[order[i]]
        for member in range(node[CUT], node[CUT] + node[N_MEMBERS]):
            code = tree.members[member]
            sets[nodes[i, CUT] + (code >> 5)] |= 1 << (code & 31)
    return nodes, sets, depths, totals
