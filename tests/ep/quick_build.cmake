# Included after project() in the tests' build of the wheel, which would spend most of its time on these headers.
cmake_language(DEFER CALL target_precompile_headers wheelhouse_kernels PRIVATE
  <algorithm> <array> <atomic> <chrono> <deque> <functional> <map> <memory> <mutex> <optional> <set> <span>
  <sstream> <string> <thread> <variant> <vector>)
