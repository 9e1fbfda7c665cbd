// Hardware counters for each kernel, and an example of a tool. It needs strata_target(<target> WITH papi).
#pragma once

#include <strata/tools/tool.hpp>

#include <papi.h>

#include <map>
#include <string>
#include <vector>

namespace strata {

/// Counts for the thread that makes it, and for the threads that this one starts afterwards. So make it before the
/// first launch, and use CPU queues that run on their caller.
class PapiCounters final : public Tool {
public:
    using Counts = std::vector<long long>;

    /// Throws if this machine cannot count one of the events, such as "PAPI_TOT_CYC".
    explicit PapiCounters(const std::vector<std::string>& events) : size_(events.size()) {
        if (PAPI_is_initialized() == PAPI_NOT_INITED && PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
            detail::fail("PapiCounters", {"PAPI does not start"});
        require(PAPI_create_eventset(&set_), "an event set");
        require(PAPI_assign_eventset_component(set_, 0), "the processor's counters");
        PAPI_option_t option{};
        option.inherit = {set_, PAPI_INHERIT_ALL};
        require(PAPI_set_opt(PAPI_INHERIT, &option), "other threads");
        for (const std::string& event : events) require(PAPI_add_named_event(set_, event.c_str()), event.c_str());
        require(PAPI_start(set_), "the events");
        attach(Needs::calls);
    }

    ~PapiCounters() override {
        detach();
        Counts last(size_);
        PAPI_stop(set_, last.data());
        close();
    }

    /// For each kernel and region, the sums of the events in their order.
    std::map<std::string, Counts> totals() const {
        const auto paused = pause();
        return totals_;
    }

    // [tool]
    void begin(const Activity& activity) noexcept override {
        if (counts(activity)) open_.push_back(read());
    }

    void end(const Activity& activity) noexcept override {
        if (!counts(activity) || open_.empty()) return;
        const Counts now = read();
        Counts& total = totals_.try_emplace(std::string(activity.name.text()), size_).first->second;
        for (std::size_t k = 0; k < size_; ++k) total[k] += now[k] - open_.back()[k];
        open_.pop_back();
    }
    // [tool]

private:
    bool counts(const Activity& activity) const {
        return pthread_equal(pthread_self(), thread_) != 0 &&
               (activity.is_work() || activity.kind == Activity::Kind::region);
    }

    Counts read() const {
        Counts values(size_);
        PAPI_read(set_, values.data());
        return values;
    }

    void close() {
        if (set_ == PAPI_NULL) return;
        PAPI_cleanup_eventset(set_);
        PAPI_destroy_eventset(&set_);
    }

    void require(int status, const char* what) {
        if (status == PAPI_OK) return;
        close();
        detail::fail("PapiCounters", {"PAPI cannot count with ", what, ": ", PAPI_strerror(status)});
    }

    std::size_t size_;
    int set_ = PAPI_NULL;
    pthread_t thread_ = pthread_self();
    std::vector<Counts> open_;
    std::map<std::string, Counts> totals_;
};

} // namespace strata
