// Chooses an instruction set at run time.
#include <cstdlib>
#include <cstring>

#include "api.hpp"

namespace lightdal {

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> found{&kBaseline};
#if defined(__x86_64__)
  // Every CPU with AVX2 and FMA also has F16C, which older compilers cannot ask about.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    found.push_back(&kAvx2);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
      found.push_back(&kAvx512);
  }
#endif
  return found;
}

const Kernels& chosen_kernels() {
  static const std::vector<const Kernels*> supported = supported_kernels();
  const char* wanted = std::getenv("LIGHTDAL_ISA");
  if (!wanted || !*wanted) return *supported.back();
  for (const Kernels* kernels : supported)
    if (!std::strcmp(wanted, kernels->name)) return *kernels;
  std::string names;
  for (const Kernels* kernels : supported) names += std::string(" ") + kernels->name + ",";
  throw InputError("LIGHTDAL_ISA names no code path that this CPU can run: choose from" + names +
                   " or unset it");
}

}  // namespace lightdal
