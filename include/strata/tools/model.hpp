// Predicts a program's time from what its kernels need and what a machine offers.
#pragma once

#include <strata/host/arguments.hpp>
#include <strata/tools/machine.hpp>
#include <strata/tools/profile.hpp>

#include <array>
#include <functional>
#include <vector>

namespace strata {

enum class Resource : unsigned char { memory, cache, arithmetic, launches, bus, latency, network };

inline const char* name_of(Resource resource) {
    constexpr const char* names[] = {"memory", "cache", "arithmetic", "launches", "bus", "latency", "network"};
    return names[static_cast<int>(resource)];
}

struct Prediction {
    /// The seconds during which each resource is the limit.
    std::array<double, static_cast<int>(Resource::network) + 1> shares{};

    double& operator[](Resource resource) { return shares[static_cast<std::size_t>(resource)]; }
    double operator[](Resource resource) const { return shares[static_cast<std::size_t>(resource)]; }

    double seconds() const {
        double sum = 0;
        for (const double share : shares) sum += share;
        return sum;
    }

    /// The one with the largest share.
    Resource limit() const { return static_cast<Resource>(std::ranges::max_element(shares) - shares.begin()); }
};

/// Some work, apart from any machine. The default is none.
class Model {
public:
    Model() = default;

    /// One launch. Memory and arithmetic overlap, so the slower of them counts.
    Model(Cost cost)
        : predict_([cost](const Machine& machine) {
              const bool cached = cost.bytes <= machine.cache_bytes;
              const double moving = cached ? time(cost.bytes, machine.cache_bandwidth, "cache_bandwidth")
                                           : time(cost.bytes, machine.memory_bandwidth, "memory_bandwidth");
              const double computing = time(cost.flops, machine.flop_rate, "flop_rate") +
                                       time(cost.double_flops, machine.double_flop_rate, "double_flop_rate");
              Prediction prediction;
              prediction[Resource::launches] = machine.launch_seconds;
              prediction[computing > moving ? Resource::arithmetic
                         : cached           ? Resource::cache
                                            : Resource::memory] = std::max(moving, computing);
              return prediction;
          }) {}

    /// A launch of this size, as the kernel's `cost` describes it.
    template <class Kernel, class... Args>
    static Model of(const Kernel& kernel, Index size, Args&&... args) {
        static_assert(!std::is_void_v<decltype(detail::cost_of(kernel, size, args...))>,
                      "strata: this kernel has no member `cost` that takes its size and returns a Cost.");
        return detail::cost_of(kernel, size, args...);
    }

    /// A copy between the host and the device.
    static Model transfer(double bytes) {
        return Model([bytes](const Machine& machine) {
            Prediction prediction;
            prediction[Resource::launches] = machine.launch_seconds;
            prediction[Resource::bus] = time(bytes, machine.bus_bandwidth, "bus_bandwidth");
            return prediction;
        });
    }

    /// A message to another rank.
    static Model message(double bytes) {
        return Model([bytes](const Machine& machine) {
            Prediction prediction;
            prediction[Resource::latency] = machine.message_seconds;
            prediction[Resource::network] = time(bytes, machine.network_bandwidth, "network_bandwidth");
            return prediction;
        });
    }

    Prediction on(const Machine& machine) const { return predict_(machine); }

    /// One after the other.
    friend Model operator+(const Model& first, const Model& second) {
        return Model([first, second](const Machine& machine) {
            Prediction sum = first.on(machine);
            std::ranges::transform(sum.shares, second.on(machine).shares, sum.shares.begin(), std::plus());
            return sum;
        });
    }

    friend Model operator*(double times, const Model& model) {
        return Model([times, model](const Machine& machine) {
            Prediction all = model.on(machine);
            for (double& share : all.shares) share *= times;
            return all;
        });
    }

    /// Side by side, on different resources.
    friend Model overlapped(const Model& first, const Model& second) {
        return Model([first, second](const Machine& machine) {
            const Prediction both[] = {first.on(machine), second.on(machine)};
            return both[0].seconds() < both[1].seconds() ? both[1] : both[0];
        });
    }

private:
    using Predict = std::function<Prediction(const Machine&)>;
    explicit Model(Predict predict) : predict_(std::move(predict)) {}

    static double time(double amount, double rate, const char* key) {
        if (amount > 0 && !(rate > 0)) detail::fail("Model", {"the machine has no ", key});
        return amount > 0 ? amount / rate : 0;
    }

    Predict predict_ = [](const Machine&) { return Prediction{}; };
};

/// The prediction for `model_of(value)` at each of a parameter's values.
template <std::ranges::sized_range Values, class ModelOf>
std::vector<Prediction> predict_each(const Machine& machine, const Values& values, const ModelOf& model_of) {
    std::vector<Prediction> predictions;
    predictions.reserve(std::ranges::size(values));
    for (const auto& value : values) predictions.push_back(Model(model_of(value)).on(machine));
    return predictions;
}

namespace detail {

/// For the profile, on the machine of STRATA_MACHINE.
inline double limit_of(const Activity& activity) {
    static const char* path = std::getenv("STRATA_MACHINE"); // NOLINT(concurrency-mt-unsafe): only read
    const Cost& cost = activity.cost;
    if (path == nullptr || cost.bytes + cost.flops + cost.double_flops <= 0) return 0;
    try {
        static const Machine machine = Machine::read(path);
        return Model(cost).on(machine).seconds();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s, so the profile has no limits\n", error.what());
        path = nullptr;
        return 0;
    }
}

inline const bool offers_limits = (get_limit_function() = limit_of) != nullptr;

} // namespace detail

} // namespace strata
