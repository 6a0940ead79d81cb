"""`adrl loop run`: gives each role its turn until the epics are done or blocked."""
