#pragma once

// The attributes and suffixes by which our own datasets are known.
namespace crunch::h5 {

/// Every dataset of a result has this attribute, which holds the result's path. It ties NAME_real and
/// NAME_imag to NAME.
inline constexpr const char* result_attribute = "h5crunch_result";

/// Coordinates that we computed have this attribute too, which holds the axis of the result that they belong
/// to.
inline constexpr const char* scale_attribute = "h5crunch_axis";

/// A dimension or an auxiliary variable that came from an input has this attribute, which holds the name that
/// it had there.
inline constexpr const char* dimension_attribute = "h5crunch_dimension";

/// The results of one program that have names of their own have this attribute, which holds their group's
/// path.
inline constexpr const char* group_attribute = "h5crunch_group";

inline constexpr const char* offsets_suffix = "_offsets";
inline constexpr const char* failed_suffix = "_failed";
inline constexpr const char* files_suffix = "_files";

}  // namespace crunch::h5
