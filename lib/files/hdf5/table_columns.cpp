#include "files/hdf5/table_columns.hpp"

#include "files/hdf5/library.hpp"
#include "files/hdf5/stored_type.hpp"

namespace crunch::h5 {
namespace {

Handle without_arrays(Id type) {
  Handle inner(reading(H5Tcopy(type)));
  while (H5Tget_class(inner) == H5T_ARRAY) inner = Handle(reading(H5Tget_super(inner)));
  return inner;
}

bool holds_numbers(Id type) try {
  std::ignore = stored_type(type);
  return true;
} catch (const NotNumeric&) {
  return false;
}

/// A list counts as numbers only where a Array can read it: as a member of the dataset's own compound.
void add_members(Id type, const std::vector<std::string>& path, bool may_hold_lists,
                 std::vector<Member>& members) {
  for (int i = 0; i < H5Tget_nmembers(type); ++i) {
    char* name = H5Tget_member_name(type, i);
    Member member{path};
    member.path.emplace_back(name != nullptr ? name : "");
    H5free_memory(name);
    const Handle inner = without_arrays(Handle(reading(H5Tget_member_type(type, i))));
    const bool is_list =
        may_hold_lists && H5Tget_member_class(type, i) == H5T_VLEN && H5Tget_class(inner) == H5T_VLEN;
    member.is_numeric = is_list ? holds_numbers(Handle(reading(H5Tget_super(inner)))) : holds_numbers(inner);
    if (!member.is_numeric && H5Tget_class(inner) == H5T_COMPOUND) {
      add_members(inner, member.path, false, members);
    } else {
      members.push_back(member);
    }
  }
}

}  // namespace

std::vector<Member> members_of(Id file_type) {
  std::vector<Member> members;
  const Handle record = without_arrays(file_type);
  if (H5Tget_class(record) == H5T_COMPOUND && !holds_numbers(record)) {
    add_members(record, {}, H5Tget_class(file_type) == H5T_COMPOUND, members);
  }
  return members;
}

std::string member_name(const std::vector<std::string>& path) {
  std::string name;
  for (const auto& step : path) name += (name.empty() ? "" : ".") + step;
  return name;
}

}  // namespace crunch::h5
