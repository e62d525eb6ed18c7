"""The parts of the server: who is let in, their kernels, and the requests it answers."""
