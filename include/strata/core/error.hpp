// The library's one exception type, and the wording of its messages.
#pragma once

#include <strata/core/name.hpp>
#include <strata/core/vec.hpp>

#include <cstdio>
#include <initializer_list>
#include <stdexcept>
#include <string_view>

namespace strata {

/// Thrown for every bad request and failed check. The queue stays usable unless the message says otherwise.
class STRATA_EXPORT Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

namespace detail {

class Message;

/// One part of a message. It may point at its value, so it lives only as long as the expression that made it.
class Phrase {
public:
    Phrase(const char* text) : kind_(Kind::text), pointer_(text) {}
    Phrase(const Name& name) : kind_(Kind::name), pointer_(&name) {}
    template <std::integral Idx>
    Phrase(Idx number) : kind_(Kind::number), number_(static_cast<Index>(number)) {}
    template <int N>
    Phrase(const Vec<N>& extent) : kind_(Kind::extent), pointer_(extent.data()), number_(N) {}

private:
    friend Message;
    enum class Kind : unsigned char { text, name, number, extent };

    Kind kind_;
    const void* pointer_ = nullptr;
    Index number_ = 0;
};

using Sentence = std::initializer_list<Phrase>;

/// A sentence written out. It uses no std::string, whose code every user would have to compile.
class Message {
public:
    STRATA_COLD explicit Message(Sentence sentence) {
        for (const Phrase& phrase : sentence) {
            switch (phrase.kind_) {
            case Phrase::Kind::text: append("%s", static_cast<const char*>(phrase.pointer_)); break;
            case Phrase::Kind::name: append_name(static_cast<const Name*>(phrase.pointer_)->text()); break;
            case Phrase::Kind::number: append_extent(&phrase.number_, 1); break;
            case Phrase::Kind::extent: append_extent(static_cast<const Index*>(phrase.pointer_), phrase.number_); break;
            }
        }
    }

    const char* text() const { return text_; }

private:
    template <class... Values>
    void append(const char* format, Values... values) {
        const std::size_t size = std::strlen(text_);
        std::snprintf(text_ + size, sizeof text_ - size, format, values...);
    }

    /// A long template name must leave room for the cause.
    void append_name(std::string_view name) {
        append("%.*s", static_cast<int>(lesser(static_cast<Index>(name.size()), sizeof text_ / 2)), name.data());
    }

    STRATA_COLD void append_extent(const Index* extent, Index rank) {
        for (Index d = 0; d < rank; ++d)
            append("%s%lld%s", d == 0 && rank > 1 ? "{" : "", static_cast<long long>(extent[d]),
                   d + 1 < rank ? ", "
                   : rank > 1   ? "}"
                                : "");
    }

    char text_[1024] = "";
};

/// The error "strata: <subject>: <sentence>", where the subject is a kernel or a call.
STRATA_COLD inline Error error(Name subject, Sentence sentence) {
    return Error(Message({"strata: ", subject, ": ", Message(sentence).text()}).text());
}

[[noreturn]] STRATA_COLD inline void fail(Name subject, Sentence sentence) { throw error(subject, sentence); }

/// `unit` times the product of `extent`, or -1 if a component is negative or the product exceeds 63 bits.
template <int N>
STRATA_INLINE constexpr Index volume_if_valid(Vec<N> extent, Index unit = 1) {
    for (int d = 0; d < N; ++d)
        if (extent[d] < 0) return -1;
    if (is_empty(extent)) return 0;
    for (int d = 0; d < N; ++d) {
        const bool small = ((unit | extent[d]) >> 31) == 0;
        if (!small && extent[d] > INT64_MAX / unit) return -1;
        unit *= extent[d];
    }
    return unit;
}

template <int N>
STRATA_COLD Error bad_extent(Name subject, Vec<N> extent, Index unit = 1) {
    for (int d = 0; d < N; ++d)
        if (extent[d] < 0) return error(subject, {"the extent ", extent, " is negative"});
    return error(subject, {"the extent ", extent, " times ", unit, " overflows the limit of 2^63 - 1"});
}

/// `unit` times the product of `extent`; throws if it is negative or overflows.
template <int N>
STRATA_OUTLINED Index checked_volume(Name subject, Vec<N> extent, Index unit = 1) {
    const Index volume = volume_if_valid(extent, unit);
    if (volume < 0) [[unlikely]]
        throw bad_extent(subject, extent, unit);
    return volume;
}

} // namespace detail
} // namespace strata
