# Sourced, in a folder under $TMPDIR that has or is a checkout, with BUILD naming the main build.
# pip then takes its build tools and NumPy from .deps/python, and builds share a compiler cache.
tools=$("$BUILD/../.deps/python/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$tools
export PIP_NO_INDEX=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
export PIP_NO_BUILD_ISOLATION=0 # pip reads this as the value of `build_isolation`
export CCACHE_DIR=$BUILD/test/wheel-ccache CCACHE_BASEDIR=$TMPDIR CCACHE_NOHASHDIR=1
setting() { sed -n "s/^$1:[A-Z]*=//p" "$BUILD/CMakeCache.txt"; }
export CMAKE_CXX_COMPILER_LAUNCHER=$(setting CMAKE_CXX_COMPILER_LAUNCHER)
export CMAKE_ARGS=-DWAIOPS_VULKAN_PREFIX=$(setting WAIOPS_VULKAN_PREFIX)
