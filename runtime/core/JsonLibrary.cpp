// Boost.JSON itself. Debian's archive is not position-independent, and so cannot go in a library.
#include <boost/json/src.hpp> // NOLINT(misc-include-cleaner)
