"""`report.html`: a release for a person, with what to do next."""
