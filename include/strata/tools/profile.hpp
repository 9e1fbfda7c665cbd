// The table of STRATA_PROFILE.
#pragma once

#include <strata/tools/tool.hpp>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace strata::detail {

/// Returns the least seconds that a launch can take, or zero if that is not known.
using LimitFunction = double (*)(const Activity&);

/// tools/model.hpp sets it.
inline LimitFunction& get_limit_function() {
    static LimitFunction& function = get_singleton<LimitFunction>("limit function");
    return function;
}

class Profile {
public:
    void add(const Span& span) noexcept {
        const Activity& activity = span.activity;
        Row& row = row_for(activity);
        const bool moves = activity.kind == Activity::Kind::copy || activity.kind == Activity::Kind::fill;
        row.calls += 1;
        row.nanoseconds += span.end - span.begin;
        row.bytes += moves ? static_cast<double>(activity.size) : activity.cost.bytes;
        if (get_limit_function() != nullptr) row.limit += get_limit_function()(activity);
    }

    /// The longest first. It leaves the table empty.
    void print() noexcept {
        double work = 0;
        for (int k = 0; k < count_; ++k) work += rows_[k].is_work ? static_cast<double>(rows_[k].nanoseconds) : 0;
        std::fputs(
            "\nstrata profile\n   total ms  % work     calls     mean us     GB/s % limit  back-end  kind       name\n",
            stderr);
        for (; count_ > 0; --count_) {
            Row* row = rows_;
            for (int k = 1; k < count_; ++k) row = rows_[k].nanoseconds > row->nanoseconds ? rows_ + k : row;
            const auto time = static_cast<double>(greater(1, row->nanoseconds));
            std::fprintf(stderr, "%11.3f", time * 1e-6);
            print_or_dash(8, row->is_work ? 100 * time / work : 0);
            std::fprintf(stderr, "%10.0f%12.2f", row->calls, time * 1e-3 / row->calls);
            print_or_dash(9, row->bytes / time);
            print_or_dash(8, row->limit * 1e11 / time);
            std::fprintf(stderr, "  %-9s %-10s %s\n", row->backend, row->kind, row->name);
            std::free(row->name);
            std::free(row->backend);
            *row = rows_[count_ - 1];
        }
    }

private:
    static constexpr int most_rows = 1000;

    struct Row {
        /// Copies, since a library may be unloaded before the end.
        char* name;
        char* backend;
        const char* kind;
        bool is_work;
        double calls;
        Index nanoseconds;
        double bytes;
        double limit;
    };

    static void print_or_dash(int width, double value) noexcept {
        if (value > 0) std::fprintf(stderr, "%*.1f", width, value);
        else std::fprintf(stderr, "%*s", width, "-");
    }

    /// Past the limit, new names share a row for each kind.
    Row& row_for(const Activity& activity, bool is_other = false) noexcept {
        const std::string_view name = is_other ? "(other names)" : activity.name.text();
        const char* const backend = is_other ? "" : activity.backend;
        const char* const kind = activity.kind_name();
        for (Row* row = rows_; row < rows_ + count_; ++row)
            if (std::strncmp(row->name, name.data(), name.size()) == 0 && row->name[name.size()] == '\0' &&
                std::strcmp(row->kind, kind) == 0 && std::strcmp(row->backend, backend) == 0)
                return *row;
        if (count_ >= most_rows && !is_other) return row_for(activity, true);
        return rows_[count_++] = {
                   strndup(name.data(), name.size()), strdup(backend), kind, activity.is_work(), 0, 0, 0, 0};
    }

    Row rows_[most_rows + static_cast<int>(Activity::Kind::region) + 1];
    int count_ = 0;
};

} // namespace strata::detail
