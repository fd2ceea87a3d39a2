// The public names of NumPy 2.4 and SciPy 1.17, each followed by a space.

#include "engine/language/python_names.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/sys/parse.hpp"

namespace crunch::language {
namespace {

const std::map<std::string, std::string> names_by_module{
    {"numpy",
     "False_ ScalarType True_ abs absolute acos acosh add all allclose amax amin angle any append "
     "apply_along_axis apply_over_axes arange arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax "
     "argmin argpartition argsort argwhere around array array2string array_equal array_equiv array_repr "
     "array_split array_str asanyarray asarray asarray_chkfinite ascontiguousarray asfortranarray asin "
     "asinh asmatrix astype atan atan2 atanh atleast_1d atleast_2d atleast_3d average bartlett base_repr "
     "binary_repr bincount bitwise_and bitwise_count bitwise_invert bitwise_left_shift bitwise_not "
     "bitwise_or bitwise_right_shift bitwise_xor blackman block bmat bool bool_ broadcast "
     "broadcast_arrays broadcast_shapes broadcast_to busday_count busday_offset busdaycalendar byte "
     "bytes_ c_ can_cast cbrt cdouble ceil char character choose clip clongdouble column_stack "
     "common_type complex128 complex256 complex64 complexfloating compress concat concatenate conj "
     "conjugate convolve copy copysign copyto core corrcoef correlate cos cosh count_nonzero cov cross "
     "csingle ctypeslib cumprod cumsum cumulative_prod cumulative_sum datetime64 datetime_as_string "
     "datetime_data deg2rad degrees delete diag diag_indices diag_indices_from diagflat diagonal diff "
     "digitize divide divmod dot double dsplit dstack dtype dtypes e ediff1d einsum einsum_path emath "
     "empty empty_like equal errstate euler_gamma exceptions exp exp2 expand_dims expm1 extract eye f2py "
     "fabs fft fill_diagonal finfo fix flatiter flatnonzero flexible flip fliplr flipud float128 float16 "
     "float32 float64 float_power floating floor floor_divide fmax fmin fmod format_float_positional "
     "format_float_scientific frexp from_dlpack frombuffer fromfile fromfunction fromiter frompyfunc "
     "fromregex fromstring full full_like gcd generic genfromtxt geomspace get_include get_printoptions "
     "getbufsize geterr geterrcall gradient greater greater_equal half hamming hanning heaviside "
     "histogram histogram2d histogram_bin_edges histogramdd hsplit hstack hypot i0 identity iinfo imag "
     "index_exp indices inexact inf info inner insert int16 int32 int64 int8 int_ intc integer interp "
     "intersect1d intp invert is_busday isclose iscomplex iscomplexobj isdtype isfinite isfortran isin "
     "isinf isnan isnat isneginf isposinf isreal isrealobj isscalar issubdtype iterable ix_ kaiser kron "
     "lcm ldexp left_shift less less_equal lexsort lib linalg linspace little_endian load loadtxt log "
     "log10 log1p log2 logaddexp logaddexp2 logical_and logical_not logical_or logical_xor logspace long "
     "longdouble longlong ma mask_indices matmul matrix matrix_transpose matvec max maximum "
     "may_share_memory mean median memmap meshgrid mgrid min min_scalar_type minimum mintypecode mod modf "
     "moveaxis multiply nan nan_to_num nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian "
     "nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar ndarray ndenumerate ndim ndindex "
     "nditer negative nested_iters newaxis nextafter nonzero not_equal number object_ ogrid ones "
     "ones_like outer packbits pad partition percentile permute_dims pi piecewise place poly poly1d "
     "polyadd polyder polydiv polyfit polyint polymul polynomial polysub polyval positive pow power "
     "printoptions prod promote_types ptp put put_along_axis putmask quantile r_ rad2deg radians random "
     "ravel ravel_multi_index real real_if_close rec recarray reciprocal record remainder repeat require "
     "reshape resize result_type right_shift rint roll rollaxis roots rot90 round row_stack s_ save "
     "savetxt savez savez_compressed sctypeDict searchsorted select set_printoptions setbufsize setdiff1d "
     "seterr seterrcall setxor1d shape shares_memory short show_config show_runtime sign signbit "
     "signedinteger sin sinc single sinh size sort sort_complex spacing split sqrt square squeeze stack "
     "std str_ strings subtract sum swapaxes take take_along_axis tan tanh tensordot test testing tile "
     "timedelta64 trace transpose trapezoid tri tril tril_indices tril_indices_from trim_zeros triu "
     "triu_indices triu_indices_from true_divide trunc typecodes typename typing ubyte ufunc uint uint16 "
     "uint32 uint64 uint8 uintc uintp ulong ulonglong union1d unique unique_all unique_counts "
     "unique_inverse unique_values unpackbits unravel_index unsignedinteger unstack unwrap ushort vander "
     "var vdot vecdot vecmat vectorize void vsplit vstack where zeros zeros_like "},
    {"numpy.fft",
     "fft fft2 fftfreq fftn fftshift hfft ifft ifft2 ifftn ifftshift ihfft irfft irfft2 irfftn rfft rfft2 "
     "rfftfreq rfftn "},
    {"numpy.linalg",
     "LinAlgError cholesky cond cross det diagonal eig eigh eigvals eigvalsh inv lstsq matmul matrix_norm "
     "matrix_power matrix_rank matrix_transpose multi_dot norm outer pinv qr slogdet solve svd svdvals "
     "tensordot tensorinv tensorsolve trace vecdot vector_norm "},
    {"numpy.lib.stride_tricks", "as_strided sliding_window_view "},
    {"scipy.fft",
     "dct dctn dst dstn fft fft2 fftfreq fftn fftshift fht fhtoffset get_workers hfft hfft2 hfftn idct "
     "idctn idst idstn ifft ifft2 ifftn ifftshift ifht ihfft ihfft2 ihfftn irfft irfft2 irfftn "
     "next_fast_len prev_fast_len register_backend rfft rfft2 rfftfreq rfftn set_backend "
     "set_global_backend set_workers skip_backend "},
    {"scipy.linalg",
     "LinAlgError LinAlgWarning bandwidth basic blas block_diag cdf2rdf cho_factor cho_solve "
     "cho_solve_banded cholesky cholesky_banded circulant clarkson_woodruff_transform companion "
     "convolution_matrix coshm cosm cossin cython_blas cython_lapack decomp decomp_cholesky decomp_lu "
     "decomp_qr decomp_schur decomp_svd det dft diagsvd eig eig_banded eigh eigh_tridiagonal eigvals "
     "eigvals_banded eigvalsh eigvalsh_tridiagonal expm expm_cond expm_frechet fiedler fiedler_companion "
     "find_best_blas_type fractional_matrix_power funm get_blas_funcs get_lapack_funcs hadamard hankel "
     "helmert hessenberg hilbert inv invhilbert invpascal ishermitian issymmetric khatri_rao lapack ldl "
     "leslie logm lstsq lu lu_factor lu_solve matfuncs matmul_toeplitz matrix_balance misc norm "
     "null_space ordqz orth orthogonal_procrustes pascal pinv pinvh polar qr qr_delete qr_insert "
     "qr_multiply qr_update qz rq rsf2csf schur signm sinhm sinm solve solve_banded solve_circulant "
     "solve_continuous_are solve_continuous_lyapunov solve_discrete_are solve_discrete_lyapunov "
     "solve_lyapunov solve_sylvester solve_toeplitz solve_triangular solveh_banded special_matrices sqrtm "
     "subspace_angles svd svdvals tanhm tanm toeplitz "},
    {"scipy.ndimage",
     "affine_transform binary_closing binary_dilation binary_erosion binary_fill_holes binary_hit_or_miss "
     "binary_opening binary_propagation black_tophat center_of_mass convolve convolve1d correlate "
     "correlate1d distance_transform_bf distance_transform_cdt distance_transform_edt extrema find_objects "
     "fourier_ellipsoid fourier_gaussian fourier_shift fourier_uniform gaussian_filter gaussian_filter1d "
     "gaussian_gradient_magnitude gaussian_laplace generate_binary_structure generic_filter "
     "generic_filter1d generic_gradient_magnitude generic_laplace geometric_transform grey_closing "
     "grey_dilation grey_erosion grey_opening histogram iterate_structure label labeled_comprehension "
     "laplace map_coordinates maximum maximum_filter maximum_filter1d maximum_position mean median "
     "median_filter minimum minimum_filter minimum_filter1d minimum_position morphological_gradient "
     "morphological_laplace percentile_filter prewitt rank_filter rotate shift sobel spline_filter "
     "spline_filter1d standard_deviation sum sum_labels uniform_filter uniform_filter1d value_indices "
     "variance vectorized_filter watershed_ift white_tophat zoom "},
    {"scipy.signal",
     "BadCoefficients CZT ShortTimeFFT StateSpace TransferFunction ZerosPolesGain ZoomFFT abcd_normalize "
     "argrelextrema argrelmax argrelmin band_stop_obj bessel besselap bilinear bilinear_zpk bode buttap "
     "butter buttord cheb1ap cheb1ord cheb2ap cheb2ord cheby1 cheby2 check_COLA check_NOLA chirp "
     "choose_conv_method closest_STFT_dual_window coherence cont2discrete convolve convolve2d correlate "
     "correlate2d correlation_lags csd cspline1d cspline1d_eval cspline2d czt czt_points dbode decimate "
     "deconvolve detrend dfreqresp dimpulse dlsim dlti dstep ellip ellipap ellipord envelope fftconvolve "
     "filtfilt find_peaks find_peaks_cwt findfreqs firls firwin firwin2 firwin_2d freqresp freqs "
     "freqs_zpk freqz freqz_sos freqz_zpk gammatone gauss_spline gausspulse get_window group_delay "
     "hilbert hilbert2 iircomb iirdesign iirfilter iirnotch iirpeak impulse invres invresz istft "
     "kaiser_atten kaiser_beta kaiserord lfilter lfilter_zi lfiltic lombscargle lp2bp lp2bp_zpk lp2bs "
     "lp2bs_zpk lp2hp lp2hp_zpk lp2lp lp2lp_zpk lsim lti max_len_seq medfilt medfilt2d minimum_phase "
     "normalize oaconvolve order_filter peak_prominences peak_widths periodogram place_poles qspline1d "
     "qspline1d_eval qspline2d remez resample resample_poly residue residuez savgol_coeffs savgol_filter "
     "sawtooth sepfir2d sos2tf sos2zpk sosfilt sosfilt_zi sosfiltfilt sosfreqz spectrogram spline_filter "
     "square ss2tf ss2zpk step stft sweep_poly symiirorder1 symiirorder2 tf2sos tf2ss tf2zpk unique_roots "
     "unit_impulse upfirdn vectorstrength welch wiener windows zoom_fft zpk2sos zpk2ss zpk2tf "},
    {"scipy.signal.windows",
     "barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine dpss exponential flattop "
     "gaussian general_cosine general_gaussian general_hamming get_window hamming hann kaiser "
     "kaiser_bessel_derived lanczos nuttall parzen taylor triang tukey "}};

/// Of their other modules, of arrays and of Python itself: those that look like a name that programs have.
const std::string similar_names =
    "airy anglit anom base beip berp bin brute cgs chi2 comb coo cosdg cosm1 count csc csr ctypes dice "
    "dict dist dsolve dump eigen eigs eigsh entr eval exec exit exp1 exp10 expi expit expn expon fdtr "
    "fill filter find fit flat fsolve fsum gmean gstd hann help hmean ihilbert in1d input interp1d "
    "interp2d interpn interpnd iqr isarray isolve isqrt iter itilbert iv keip kerp ksone kstat label "
    "lagrange leastsq levy list logit lomax lqmn lqn lsmr lsqr map milp mode mvn ndtr next nnls nonlin "
    "normal nsum open pade pbdv pbvv perm pmean print psi qmr quad radian rand ranf range repr rice romb "
    "root seed sem shgo shift sici sindg slice sparray spsolve stats stdtr str svds tandg tau tilbert "
    "tmax tmean tmin trim1 tsem tstd tvar type vars vode wald xlogy zipf zmap zoom ";

/// `list` is one of those above. Each call of a script asks, so the words are kept in a table.
bool is_listed(const std::string& list, const std::string& name) {
  thread_local std::map<const std::string*, std::unordered_set<std::string_view>> tables;
  const auto [table, is_new] = tables.try_emplace(&list);
  if (is_new) {
    for (const std::string_view word : split(list, ' ')) table->second.insert(word);
  }
  return !name.empty() && table->second.contains(name);
}

}  // namespace

bool is_known_module(const std::string& module) { return names_by_module.contains(module); }

bool module_has(const std::string& module, const std::string& name) {
  return is_known_module(module) && is_listed(names_by_module.at(module), name);
}

bool is_python_name(const std::string& name) {
  return is_listed(similar_names, name) || std::ranges::any_of(names_by_module, [&](const auto& module) {
           return is_listed(module.second, name);
         });
}

}  // namespace crunch::language
