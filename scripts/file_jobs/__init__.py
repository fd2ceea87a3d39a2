"""The jobs of bench_files.py."""
