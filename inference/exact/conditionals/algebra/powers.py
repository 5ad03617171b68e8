"""From the logarithm of a weight to the weight, as a product of powers."""

import sympy as sp

from .atoms import ONE, ZERO, Expr, Log, equal


def exponential(logarithm: Expr) -> Expr:
    """With powers and products wherever a logarithm can be undone."""
    factors, rest = [], []
    for term in sp.Add.make_args(logarithm):
        part = next(filter(_is_logarithm, sp.Mul.make_args(term)), None)
        if part is None:
            rest.append(term)
        elif part.is_Add:
            factors += [exponential(term / part * each) for each in part.args]
        elif isinstance(part, sp.Sum):
            factors.append(sp.Product(exponential(term / part * part.function), *part.limits))
        else:
            base, power = part.args[0], term / part
            factors.append(base**power if base != 0 else equal(power, ZERO))
    return sp.Mul(*factors, sp.exp(sp.Add(*rest), evaluate=False) if rest else ONE)


def _is_logarithm(expr: Expr) -> bool:
    if expr.is_Add:
        return all(any(map(_is_logarithm, sp.Mul.make_args(term))) for term in expr.args)
    if isinstance(expr, sp.Sum):
        return any(map(_is_logarithm, sp.Mul.make_args(expr.function)))
    return isinstance(expr, sp.log | Log)
