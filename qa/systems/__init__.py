"""Small systems, each beside its model, whose mutants the `faults_*` benchmarks count."""
