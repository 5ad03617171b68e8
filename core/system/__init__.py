"""What touches the process or the disk: files, threads, seeds and progress."""
