// Another library on a strata buffer: a derivative by cuFFT on an NVIDIA GPU, and by FFTW on a CPU.
#include <strata/strata.hpp>

#include <cstdio>
#include <numbers>

#if defined(STRATA_ENABLE_CUDA)
#include <cufft.h>
#else
#include <fftw3.h>
#endif

using Acc = strata::Default;
using Complex = strata::Complex<double>;
using strata::Index;
using strata::View;

enum Direction : signed char { forward = -1, backward = 1 };

/// A transform in place. The plan must outlive the queued work, so its end waits.
class Fft {
public:
#if defined(STRATA_ENABLE_CUDA)
    Fft(const strata::Queue<Acc>& queue, View<Complex> values, Direction direction)
        : queue_(queue), data_(reinterpret_cast<cufftDoubleComplex*>(values.data())), direction_(direction) {
        require(cufftPlan1d(&plan_, static_cast<int>(values.size()), CUFFT_Z2Z, 1) == CUFFT_SUCCESS);
    }
    ~Fft() { queue_.wait(), cufftDestroy(plan_); }

    void operator()() const {
        // [gpu]
        queue_.native_call("fft", [&](cudaStream_t stream) {
            require(cufftSetStream(plan_, stream) == CUFFT_SUCCESS);
            require(cufftExecZ2Z(plan_, data_, data_, direction_) == CUFFT_SUCCESS);
        });
        // [gpu]
    }

private:
    strata::Queue<Acc> queue_;
    cufftDoubleComplex* data_;
    Direction direction_;
    cufftHandle plan_{};
#else
    Fft(const strata::Queue<Acc>& queue, View<Complex> values, Direction direction) : queue_(queue) {
        auto* const data = reinterpret_cast<fftw_complex*>(values.data());
        plan_ = fftw_plan_dft_1d(static_cast<int>(values.size()), data, data, direction, FFTW_ESTIMATE);
        require(plan_ != nullptr);
    }
    ~Fft() { queue_.wait(), fftw_destroy_plan(plan_); }

    void operator()() const {
        // [cpu]
        queue_.native_call("fft", [plan = plan_] { fftw_execute(plan); });
        // [cpu]
    }

private:
    strata::Queue<Acc> queue_;
    fftw_plan plan_;
#endif

    static void require(bool worked) {
        if (!worked) throw strata::Error("the FFT library failed");
    }
};

STRATA_FN double angle(Index i, Index count) {
    return 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(count);
}

struct Sample {
    STRATA_FN void operator()(Index i, View<Complex> f) const {
        f[i] = {strata::exp(strata::sin(angle(i, f.size()))), 0};
    }
};

struct Differentiate {
    STRATA_FN void operator()(Index i, View<Complex> f) const {
        const auto wave_number = static_cast<double>(2 * i < f.size() ? i : i - f.size());
        f[i] *= Complex{0, wave_number / static_cast<double>(f.size())};
    }
};

struct Deviation {
    STRATA_FN double operator()(Index i, View<const Complex> f) const {
        const double x = angle(i, f.size());
        return strata::abs(f[i] - strata::cos(x) * strata::exp(strata::sin(x)));
    }
};

int main() {
    const strata::Queue<Acc> queue;
    auto f = queue.alloc<Complex>(256);
    const Fft to_spectrum(queue, f, forward);
    const Fft from_spectrum(queue, f, backward);

    queue.for_elements(f.size(), Sample{}, f);
    to_spectrum();
    queue.for_elements(f.size(), Differentiate{}, f);
    from_spectrum();

    const double error = strata::transform_reduce(queue, f.size(), strata::Max{}, Deviation{}, f);
    std::printf("%s: the derivative is right to %.1e\n", Acc::name, error);
    return error < 1e-11 ? 0 : 1;
}
