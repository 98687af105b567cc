// What libfmt.so holds for <fmt/core.h>, compiled from fmt's own headers: Debian has no static fmt.
#include <fmt/format-inl.h>

template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl(locale_ref);
template char fmt::detail::decimal_point_impl(locale_ref);
