"""The names that are scipy's own."""

from typing import Any

from jaxdsp._core.lazy import scipy

# These need no signal and no gradient.
SCIPY_NAMES = """
BadCoefficients StateSpace TransferFunction ZerosPolesGain abcd_normalize band_stop_obj besselap
bilinear bilinear_zpk bode buttap buttord cheb1ap cheb1ord cheb2ap cheb2ord check_COLA check_NOLA
chirp closest_STFT_dual_window cont2discrete correlation_lags czt_points dbode dfreqresp dimpulse
dlti dstep ellipap ellipord findfreqs firls firwin2 firwin_2d freqresp freqs freqs_zpk freqz_zpk
gammatone gauss_spline gausspulse get_window iircomb iirdesign iirfilter impulse invres invresz
kaiser_atten kaiser_beta kaiserord lp2bp lp2bp_zpk lp2bs lp2bs_zpk lp2hp lp2hp_zpk lp2lp lp2lp_zpk
lti max_len_seq minimum_phase normalize place_poles remez residue residuez sawtooth
sos2tf sos2zpk square ss2tf ss2zpk step sweep_poly tf2sos tf2ss tf2zpk unique_roots unit_impulse
windows zpk2sos zpk2ss zpk2tf
""".split()  # noqa: SIM905
# These take arrays, mostly images, and so cannot be traced.
SCIPY_NAMES += """
choose_conv_method cspline2d find_peaks_cwt order_filter qspline2d sepfir2d spline_filter
""".split()  # noqa: SIM905


def from_scipy(module: str, name: str) -> Any:
    """A module's `__getattr__` for those, which spares every other use the import of them."""
    if name in SCIPY_NAMES:
        return getattr(scipy.signal, name)
    message = f"module {module!r} has no attribute {name!r}"
    if not name.startswith("_") and name in scipy.signal.__all__:
        message += "; import that one from scipy.signal, where it cannot be traced"
    raise AttributeError(message)
