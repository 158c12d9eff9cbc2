"""Cores, threads, atomic files, timing, and the set-up of a process."""
