// Colour scales for the examples' pictures.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace colours {

using Rgb = std::array<unsigned char, 3>;
using Scale = std::array<Rgb, 5>;

/// Dark blue through red to pale yellow.
inline constexpr Scale rising{{{10, 5, 50}, {90, 20, 120}, {200, 55, 80}, {250, 150, 30}, {252, 250, 190}}};
/// Blue through white to red.
inline constexpr Scale diverging{{{5, 48, 97}, {90, 160, 205}, {247, 247, 247}, {225, 115, 90}, {103, 0, 31}}};

/// For a level from 0 to 1.
inline Rgb on(const Scale& scale, double level) {
    const double place = level > 0 ? 4 * std::min(level, 1.0) : 0;
    const auto below = std::min<std::size_t>(3, static_cast<std::size_t>(place));
    Rgb rgb{};
    for (std::size_t c = 0; c < 3; ++c)
        rgb[c] = static_cast<unsigned char>(
            std::lerp(scale[below][c], scale[below + 1][c], place - static_cast<double>(below)));
    return rgb;
}

} // namespace colours
