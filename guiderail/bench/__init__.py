"""Runs, results, statistics, reports and videos."""
