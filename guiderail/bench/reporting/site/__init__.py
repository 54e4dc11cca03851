"""Leaderboards as a static site, which needs no server and no network."""

from guiderail.bench.reporting.site.pages import write_site

__all__ = ["write_site"]
