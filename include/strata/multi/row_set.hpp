// Sets of rows, which are indices in an array's first dimension.
#pragma once

#include <strata/core/vec.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace strata::detail {

struct RowRange {
    Index first = 0;
    Index end = 0;

    Index size() const { return greater(0, end - first); }
    RowRange within(RowRange other) const { return {greater(first, other.first), lesser(end, other.end)}; }
};

class RowSet {
public:
    void add(RowRange rows) {
        if (rows.size() == 0) return;
        std::erase_if(ranges_, [&](RowRange own) {
            const bool joins = own.first <= rows.end && rows.first <= own.end;
            if (joins) rows = {lesser(own.first, rows.first), greater(own.end, rows.end)};
            return joins;
        });
        ranges_.insert(std::ranges::upper_bound(ranges_, rows.first, {}, &RowRange::first), rows);
    }

    void remove(RowRange rows) {
        if (rows.size() == 0) return;
        for (const RowRange own : std::exchange(ranges_, {})) {
            add(own.within({own.first, rows.first}));
            add(own.within({rows.end, own.end}));
        }
    }

    /// The parts of `rows` that it has.
    std::vector<RowRange> among(RowRange rows) const {
        std::vector<RowRange> parts;
        for (const RowRange own : ranges_)
            if (own.within(rows).size() > 0) parts.push_back(own.within(rows));
        return parts;
    }

    std::vector<RowRange> missing(RowRange rows) const {
        RowSet rest;
        rest.add(rows);
        for (const RowRange own : ranges_) rest.remove(own);
        return rest.ranges_;
    }

private:
    /// In rising order, with gaps between them.
    std::vector<RowRange> ranges_;
};

} // namespace strata::detail
