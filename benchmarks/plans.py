"""A sweep as it stands before anything is stored."""

from stylegrid.corpus.reading import list_corpus
from stylegrid.scheduler.plan import Plan, make_grid, make_plan
from stylegrid.scheduler.settings import Settings


def plan_of(settings: Settings) -> Plan:
    files = list_corpus(settings.corpus, settings.read_options())
    return make_plan(settings, make_grid(settings), files)
