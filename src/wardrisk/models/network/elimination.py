"""Variable elimination, one row at a time, in logarithms, over the unknown variables that bear on the outcome."""

import math
from typing import NamedTuple

import numpy as np

from wardrisk.models.network.compiled import kernel, subroutine

_MAX_SCOPE = 32  # more variables than a table within the limit can have
_LOG_LARGE_TABLE = math.log(100)


class Model(NamedTuple):
    """A network's arrays. The outcome is the last variable."""

    n_states: np.ndarray
    structure: np.ndarray
    starts: np.ndarray  # where each variable's table begins
    log_probabilities: np.ndarray


class Factors(NamedTuple):
    """Room to solve one row. A factor is a strided view of `values`, over the unknown variables of its scope."""

    values: np.ndarray  # the network's tables, then those made by elimination
    offsets: np.ndarray
    n_scope: np.ndarray  # 0 once the factor is used up
    scopes: np.ndarray
    strides: np.ndarray
    status: np.ndarray  # each variable's part in this row
    stack: np.ndarray
    linked: np.ndarray  # (variables, variables): whether two share a factor
    costs: np.ndarray  # the logarithm of the table that eliminating each variable would make
    log_states: np.ndarray
    bucket: np.ndarray  # the factors being multiplied
    steps: np.ndarray  # (scope, bucket): their strides along the variables of the product
    digits: np.ndarray
    terms: np.ndarray


_BARREN, _KNOWN, _UNKNOWN, _REACHED = range(4)


def build_factors(model: Model, room: int) -> Factors:
    """Make room for intermediate tables of `room` cells in all."""
    n = len(model.n_states)
    values = np.empty(len(model.log_probabilities) + room)
    values[: len(model.log_probabilities)] = model.log_probabilities
    return Factors(
        values=values,
        offsets=np.empty(2 * n, np.int64),
        n_scope=np.empty(2 * n, np.int64),
        scopes=np.empty((2 * n, _MAX_SCOPE), np.int64),
        strides=np.empty((2 * n, _MAX_SCOPE), np.int64),
        status=np.empty(n, np.int64),
        stack=np.empty(n, np.int64),
        linked=np.empty((n, n), np.bool_),
        costs=np.empty(n),
        log_states=np.log(model.n_states),
        bucket=np.empty(2 * n, np.int64),
        steps=np.empty((_MAX_SCOPE, 2 * n), np.int64),
        digits=np.empty(_MAX_SCOPE, np.int64),
        terms=np.empty(model.n_states.max()),
    )


@subroutine
def family_member(structure: np.ndarray, child: int, i: int) -> int:
    """Return the i-th member of a family, from the one that varies fastest in its table: the child."""
    return child if i == 0 else structure[child, structure[child, 0] + 1 - i]


@kernel
def solve_rows(model: Model, evidence: np.ndarray, rows: np.ndarray, factors: Factors, logs: np.ndarray) -> int:
    """Solve rows until one needs more room, and return how many were solved."""
    target = len(model.n_states) - 1
    for solved in range(len(rows)):
        row = rows[solved]
        n_hidden = _find_relevant(model, evidence, row, factors)
        n_factors, free = _apply_evidence(model, evidence, row, factors, n_hidden), len(model.log_probabilities)
        for remaining in range(n_hidden, 1, -1):
            free = _eliminate(model, factors, _pop_cheapest(factors, remaining), remaining - 1, n_factors, free)
            n_factors += 1
            if free < 0:
                return solved
        for state in range(model.n_states[target]):
            total = 0.0
            for factor in range(n_factors):
                if factors.n_scope[factor]:
                    total += factors.values[factors.offsets[factor] + state * factors.strides[factor, 0]]
            logs[state, row] = total
    return len(rows)


@subroutine
def _find_relevant(model: Model, evidence: np.ndarray, row: int, factors: Factors) -> int:
    """Stack the outcome and the unknown variables that bear on it, and return how many there are."""
    status, stack, structure = factors.status, factors.stack, model.structure
    target, height = len(status) - 1, 0
    # An unknown variable with nothing known below it sums to one: it is barren.
    for variable in range(len(status)):
        known = variable == target or evidence[variable, row] < model.n_states[variable]
        status[variable], stack[height] = _KNOWN if known else _BARREN, variable
        height += known
    while height:
        height -= 1
        child = stack[height]
        for i in range(structure[child, 0]):
            parent = structure[child, i + 1]
            if status[parent] == _BARREN:
                status[parent], stack[height] = _UNKNOWN, parent
                height += 1

    # Of the others, only those joined to the outcome by a chain of shared tables matter.
    status[target], stack[0], height, before = _REACHED, target, 1, 0
    while height > before:
        before = height
        for child in range(len(status)):
            if _is_relevant(structure, status, child):
                for i in range(structure[child, 0] + 1):
                    member = family_member(structure, child, i)
                    if status[member] == _UNKNOWN:
                        status[member], stack[height] = _REACHED, member
                        height += 1
    return height


@subroutine
def _is_relevant(structure: np.ndarray, status: np.ndarray, child: int) -> bool:
    reached = status[child] == _REACHED
    for i in range(structure[child, 0]):
        reached |= status[structure[child, i + 1]] == _REACHED
    return reached and status[child] != _BARREN


@subroutine
def _apply_evidence(model: Model, evidence: np.ndarray, row: int, factors: Factors, n_hidden: int) -> int:
    """Make a factor of each relevant table, fixed at what the row knows, and return how many there are."""
    for variable in factors.stack[:n_hidden]:
        factors.costs[variable] = 0.0
        for other in factors.stack[:n_hidden]:
            factors.linked[variable, other] = variable == other
    n_factors = 0
    for child in range(len(model.n_states)):
        if _is_relevant(model.structure, factors.status, child):
            offset, stride, n_scope = model.starts[child], 1, 0
            for i in range(model.structure[child, 0] + 1):
                member = family_member(model.structure, child, i)
                if factors.status[member] == _KNOWN:
                    offset += evidence[member, row] * stride
                else:
                    factors.scopes[n_factors, n_scope], factors.strides[n_factors, n_scope] = member, stride
                    n_scope += 1
                stride *= model.n_states[member]
            factors.offsets[n_factors], factors.n_scope[n_factors] = offset, n_scope
            _link(factors, factors.scopes[n_factors, :n_scope])
            n_factors += 1
    return n_factors


@subroutine
def _link(factors: Factors, scope: np.ndarray) -> None:
    for variable in scope:
        for other in scope:
            if not factors.linked[variable, other]:
                factors.linked[variable, other] = True
                factors.costs[variable] += factors.log_states[other]


@subroutine
def _pop_cheapest(factors: Factors, height: int) -> int:
    """Take from the stack the variable to eliminate next. The outcome stays at the bottom."""
    stack, cheapest = factors.stack, 1
    for i in range(2, height):
        if factors.costs[stack[i]] < factors.costs[stack[cheapest]]:
            cheapest = i
    # Once tables grow large, the slower rule of adding fewest links keeps the later ones much smaller.
    if factors.costs[stack[cheapest]] > _LOG_LARGE_TABLE:
        least = _new_links(factors, stack[cheapest], height)
        for i in range(1, height):
            if least == 0:
                break
            links = _new_links(factors, stack[i], height)
            if links < least:
                cheapest, least = i, links
    variable = stack[cheapest]
    stack[cheapest] = stack[height - 1]
    return variable


@subroutine
def _new_links(factors: Factors, variable: int, height: int) -> float:
    """Weigh the pairs of the variable's neighbours that eliminating it would link for the first time."""
    neighbours, n_neighbours, weight = factors.bucket, 0, 0.0
    for other in factors.stack[:height]:
        neighbours[n_neighbours] = other
        n_neighbours += factors.linked[variable, other]
    for i in range(n_neighbours):
        for j in range(i):
            if not factors.linked[neighbours[i], neighbours[j]]:
                weight += factors.log_states[neighbours[i]] + factors.log_states[neighbours[j]]
    return weight


@subroutine
def _eliminate(model: Model, factors: Factors, variable: int, height: int, made: int, free: int) -> int:
    """Replace the variable's factors by factor `made`, stored at `free`. Return the next free place, or −1."""
    scope, n_scope, n_cells = factors.scopes[made], 0, 1
    for other in factors.stack[:height]:
        if factors.linked[variable, other]:
            scope[n_scope], factors.strides[made, n_scope] = other, n_cells
            factors.costs[other] -= factors.log_states[variable]
            n_scope += 1
            n_cells *= model.n_states[other]
            if free + n_cells > len(factors.values) or n_scope == _MAX_SCOPE:
                return -1
    _link(factors, scope[:n_scope])
    scope[n_scope] = variable
    n_bucket = _fill_bucket(factors, scope[: n_scope + 1], made)
    _sum_out(model, factors, scope[: n_scope + 1], n_bucket, factors.values[free : free + n_cells])
    factors.offsets[made], factors.n_scope[made] = free, n_scope
    return free + n_cells


@subroutine
def _fill_bucket(factors: Factors, scope: np.ndarray, n_factors: int) -> int:
    """Use up the factors that hold the last variable of `scope`, noting their offsets and strides along it."""
    n_bucket = 0
    for factor in range(n_factors):
        own, holds = factors.scopes[factor, : factors.n_scope[factor]], False
        for variable in own:
            holds |= variable == scope[-1]
        if holds:
            for i in range(len(scope)):
                factors.steps[i, n_bucket] = 0
                for j in range(len(own)):
                    if own[j] == scope[i]:
                        factors.steps[i, n_bucket] = factors.strides[factor, j]
            factors.bucket[n_bucket], factors.n_scope[factor] = factors.offsets[factor], 0
            n_bucket += 1
    return n_bucket


@subroutine
def _sum_out(model: Model, factors: Factors, scope: np.ndarray, n_bucket: int, out: np.ndarray) -> None:
    """Multiply the bucket's factors and sum over the last variable of `scope`."""
    last, places, steps, digits = len(scope) - 1, factors.bucket, factors.steps, factors.digits
    terms = factors.terms[: model.n_states[scope[last]]]
    for i in range(last):
        digits[i] = 0
    for cell in range(len(out)):
        top = -math.inf
        for state in range(len(terms)):
            term = 0.0
            for factor in range(n_bucket):
                term += factors.values[np.uint64(places[factor] + state * steps[last, factor])]
            terms[state], top = term, max(top, term)
        total = 0.0
        for term in terms:
            total += math.exp(term - top)
        out[cell] = top + math.log(total)
        for i in range(last):  # turn the odometer
            change = 1 if digits[i] + 1 < model.n_states[scope[i]] else -digits[i]
            digits[i] += change
            for factor in range(n_bucket):
                places[factor] += change * steps[i, factor]
            if change == 1:
                break
