"""What the words of a report mean, for a reader who knows music and not statistics."""

from collections.abc import Iterable

from stylegrid.classifiers.registry import parse_classifier
from stylegrid.descriptors.sets import parse_model

_TERMS = {
    "balanced accuracy": "The share of right answers, with every piece counting the same within "
    "its style, and every style the same.",
    "accuracy": "The share of pieces that were given their own style.",
    "recall": "The share of one style's pieces that were given that style.",
    "macro-F1": "The mean over styles of a score that is high if a style's pieces are given that "
    "style, and others are not.",
    "chance": "What guessing would score.",
    "95% interval": "A range that is meant to hold the true score in 19 of 20 such studies.",
    "success rate": "The paper's score: the share of all tested segments that are right. Long "
    "pieces dominate it, so read it beside its baseline.",
    "baseline": "The success rate of always naming the commonest style.",
    "segment vote": "Each piece takes the style that most of its segments got.",
    "segment": "The notes that a window holds at one place in a piece.",
    "window": "A frame that slides along a piece and cuts it into segments.",
    "ω": "The window's width in bars. With whole, a piece is one segment.",
    "δ": "How many bars the window moves from one segment to the next.",
    "point": "One width and shift of the window. In a gap between scores, one percentage point.",
    "descriptor": "One number about a segment, such as its range of pitch.",
    "model": "A set of descriptors.",
    "classifier": "A rule that learns from labelled segments and names the style of others.",
    "experiment": "One window, one model and one classifier, scored in every fold.",
    "sweep": "One run of many experiments on a corpus.",
    "fold": "One round of testing: some pieces are held out, and the rest are learnt from.",
    "source": "The collection or edition that a piece comes from.",
    "corrected": "Lowered by as much as picking the best of many experiments is likely to have "
    "raised the score.",
    "cannot be told from": "The gap is within its interval. It does not mean equal: more pieces "
    "might tell them apart.",
    "measurably": "By more than the 95% interval of the gap, allowing for all comparisons at once.",
    "separability": "How far apart the styles' averages of one descriptor are, in standard errors, "
    "averaged over pairs of styles.",
}


def terms(models: Iterable[str], classifiers: Iterable[str]) -> dict[str, str]:
    """The general ones, and the names of these."""
    named = {f"model {label}": parse_model(label).words for label in models}
    named |= {label: parse_classifier(label).words for label in classifiers}
    return _TERMS | {term: f"{words[0].upper()}{words[1:]}." for term, words in named.items()}
