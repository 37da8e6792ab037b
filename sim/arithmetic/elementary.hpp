// The C library's last bit depends on its version and on the CPU, and a model's bytes must depend on neither.
// These use only operations that IEEE 754 defines exactly, and err by a few units in the last place.
#pragma once

namespace goldvec::portable {

double exp(double x);
double expm1(double x);
/// For x > 0.
double log(double x);
/// For x in -1/2..1.
double log1p(double x);
double erf(double x);
/// A negative base takes only a whole exponent, and gives a NaN for any other.
double pow(double base, double exponent);

/// The least n for which 2^n is not below `value`, which is positive.
int ceil_log2(double value);

}  // namespace goldvec::portable
