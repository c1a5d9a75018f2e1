"""The files that users bring and take away: models, suites and test reports."""
