// The part of the shim that does not depend on the model. It is compiled once for each toolchain.
#include <stan/io/json/json_data.hpp>

#include <cstdlib>
#include <memory>
#include <new>
#include <sstream>

namespace gyre {

std::unique_ptr<stan::io::var_context> parse_json(const char* text) {
  std::istringstream in(text);
  return std::make_unique<stan::json::json_data>(in);
}

// aligned_malloc aligns every block that can hold one of Eigen's vectors: see prelude.hpp.
void* aligned_malloc(std::size_t size) noexcept {
#ifdef __AVX__
  constexpr std::size_t vector_size = 32;
  if (size >= vector_size) {
    void* block = nullptr;
    return posix_memalign(&block, vector_size, size) == 0 ? block : nullptr;
  }
#endif
  return std::malloc(size == 0 ? 1 : size);
}

}  // namespace gyre

#if defined(__AVX__) && defined(__linux__)
// Only this library sees the replacement, and the standard operator delete frees its blocks.
void* operator new(std::size_t size) {
  if (void* block = gyre::aligned_malloc(size)) return block;
  throw std::bad_alloc();
}
#endif
