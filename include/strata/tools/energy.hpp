// The energy of regions and kernels.
#pragma once

#include <strata/host/device.hpp>
#include <strata/tools/power_log.hpp>
#include <strata/tools/tool.hpp>
#include <strata/tools/vendor/nvml.hpp>

#include <algorithm>
#include <deque>
#include <map>

namespace strata {

/// NVML for an NVIDIA GPU, and RAPL for a CPU.
template <Backend Acc>
EnergySensor energy_sensor(Device<Acc> device) {
    if constexpr (NativeGpu<Acc>) return vendor::nvml_sensor(Acc::bus_id(device.index()));
    else return rapl_sensor();
}

/// All calls of one region or kernel.
struct EnergyUse {
    enum class Quality : unsigned char {
        /// Its calls are long enough for the sensor, on average.
        measured,
        /// Together they are, but each got the mean power of the time around it.
        estimated,
        too_short,
        unavailable
    };

    std::string name;
    bool is_region = false;
    Index calls = 0;
    double seconds = 0;
    Quality quality = Quality::unavailable;
    /// Both are empty unless it was measured or estimated.
    std::optional<double> joules{};
    std::optional<double> watts{};
};

/// Gives each region, and each kernel on the device, the energy that the whole device took while it ran.
class EnergyMeter final : public Tool {
public:
    template <Backend Acc>
    explicit EnergyMeter(Device<Acc> device) : EnergyMeter(device, energy_sensor(device)) {}

    template <Backend Acc>
    EnergyMeter(Device<Acc> device, EnergySensor sensor)
        : backend_(Acc::name), device_(device.index()), log_(std::move(sensor)) {
        attach(Needs::times);
    }

    ~EnergyMeter() override { detach(); }

    /// Empty if the sensor works.
    std::string why_unavailable() const { return log_.why_unavailable(); }

    /// Of all that has finished so far, the longest first. It waits for the sensor's next update.
    std::vector<EnergyUse> uses() {
        collect();
        log_.await(PowerLog::now());
        const auto paused = pause();
        settle();
        const double shortest = static_cast<double>(log_.shortest_measurable()) * 1e-9;
        const bool works = why_unavailable().empty();
        std::vector<EnergyUse> all;
        for (const auto& [key, sum] : sums_) {
            using enum EnergyUse::Quality;
            EnergyUse& use = all.emplace_back(EnergyUse{key.first, key.second, sum.calls, sum.seconds});
            if (sum.has_gaps || !works) continue;
            use.quality = sum.seconds < shortest                                    ? too_short
                          : sum.seconds < shortest * static_cast<double>(sum.calls) ? estimated
                                                                                    : measured;
            if (use.quality == too_short) continue;
            use.joules = sum.joules;
            use.watts = sum.joules / sum.seconds;
        }
        std::erase_if(all, [](const EnergyUse& use) { return use.calls == 0; });
        std::ranges::stable_sort(all, std::ranges::greater(), &EnergyUse::seconds);
        return all;
    }

    void print(std::FILE* file = stdout) {
        const std::vector<EnergyUse> all = uses();
        if (const std::string reason = why_unavailable(); !reason.empty())
            std::fprintf(file, "energy is unavailable: %s\n", reason.c_str());
        std::fputs("   seconds     calls      joules   watts  quality      name\n", file);
        for (const EnergyUse& use : all) {
            constexpr const char* qualities[] = {"measured", "estimated", "too short", "unavailable"};
            std::fprintf(file, "%10.4f%10lld", use.seconds, static_cast<long long>(use.calls));
            if (use.joules && use.watts) std::fprintf(file, "%12.2f%8.1f", *use.joules, *use.watts);
            else std::fprintf(file, "%12s%8s", "-", "-");
            std::fprintf(file, "  %-12s %s\n", qualities[static_cast<int>(use.quality)], use.name.c_str());
        }
    }

    void timed(const Span& span) noexcept override {
        const Activity& activity = span.activity;
        const bool is_region = activity.kind == Activity::Kind::region;
        if (!is_region && !(activity.is_work() && activity.device == device_ && backend_ == activity.backend)) return;
        constexpr std::size_t most_names = 1000;
        Key key{activity.name.text(), is_region};
        if (sums_.size() >= most_names && !sums_.contains(key)) key.first = "(other names)";
        waiting_.push_back({&sums_[key], span.begin, span.end});
        if (waiting_.size() % 1024 == 0) settle();
    }

private:
    using Key = std::pair<std::string, bool>;

    struct Sum {
        Index calls = 0;
        double seconds = 0;
        double joules = 0;
        bool has_gaps = false;
    };

    /// A call that the sensor has not caught up with.
    struct Waiting {
        Sum* sum;
        Index begin;
        Index end;
    };

    void settle() {
        const bool works = why_unavailable().empty();
        for (; !waiting_.empty(); waiting_.pop_front()) {
            const auto& [sum, begin, end] = waiting_.front();
            const std::optional<double> joules = log_.joules(begin, end);
            if (!joules && works) return;
            *sum = {sum->calls + 1, sum->seconds + static_cast<double>(end - begin) * 1e-9,
                    sum->joules + joules.value_or(0), sum->has_gaps || !joules};
        }
    }

    std::string_view backend_;
    int device_;
    PowerLog log_;
    std::map<Key, Sum> sums_;
    std::deque<Waiting> waiting_;
};

} // namespace strata
