"""`jaxdsp.signal`: scipy's signatures, axes and types over the bodies of the other layers."""
