"""One reader for each way in which samplers keep their draws. Each gives a `Run`."""
