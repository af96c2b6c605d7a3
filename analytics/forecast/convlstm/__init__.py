"""Radford's ConvLSTM. Everything here but `design` needs the extra `torch`."""
