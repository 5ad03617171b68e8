"""The tables that tell the classes apart, and the Gaussian features' pictures."""

import numpy as np
from scipy.special import entr

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import literal, name_rows, panels
from ..gaussian_classifier.figures import class_legend, class_look, gaussian_exhibits
from .exact import NaiveBayesPosterior

_MOST_TABLES, _MOST_STATES, _MOST_CLASSES = 6, 8, 12


def exhibits(posterior: NaiveBayesPosterior) -> list[Exhibit]:
    numeric, moments = posterior.model.numeric_features, posterior.statistics.moments
    of_numbers = gaussian_exhibits(posterior, numeric, moments) if numeric else []
    drawable = posterior.categories.tables and len(posterior.classes) <= _MOST_CLASSES
    return [_tables(posterior), *of_numbers] if drawable else of_numbers


def _tables(posterior: NaiveBayesPosterior) -> Exhibit:
    categories, pi = posterior.categories, posterior.class_weights.mean
    means = [table.mean for table in categories.tables.values()]
    information = np.array([entr(pi @ mean).sum() - pi @ entr(mean).sum(axis=1) for mean in means])
    ranked = np.argsort(-information, kind="stable")[:_MOST_TABLES]
    names, parameters = list(categories.tables), [each.parameters[0] for each in categories.factors]
    figure, grid = panels(len(ranked), 2, height=2.9, sharex=True)
    offsets = (np.arange(len(pi)) - (len(pi) - 1) / 2) * 0.6 / len(pi)
    for axes, at in zip(grid, ranked, strict=True):
        states, mean = categories.states[names[at]], means[at]
        shown = np.sort(np.argsort(-pi @ mean, kind="stable")[:_MOST_STATES])
        lower, upper = (parameters[at].quantile(p).reshape(mean.shape) for p in (0.025, 0.975))
        for k, offset in enumerate(offsets):
            places, look = np.arange(len(shown)) + offset, class_look(k)
            axes.hlines(places, lower[k, shown], upper[k, shown], color=look["color"])
            axes.plot(mean[k, shown], places, linestyle="", markersize=5, **look)
        name_rows(axes, [states.names[state] for state in shown], 20)
        title = f"{literal(states.column[:24])}: {max(information[at], 0) / np.log(2):.2f} bits"
        axes.set(title=title, xlim=(-0.03, 1.03))
    figure.supxlabel("probability of the state within a class", fontsize="medium")
    class_legend(figure, posterior)
    caption = (
        "Posterior means and 95% equal-tailed intervals, for the commonest states of the most "
        "telling categorical features. The bits are what a feature alone says about the class."
    )
    return Exhibit("The tables, class by class", caption, figure)
