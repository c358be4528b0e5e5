"""Plain `nn.Module`s: the encoder, the heads and the network that joins them."""
