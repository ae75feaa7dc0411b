"""Images as the features of a pretrained network, which is never trained further."""
