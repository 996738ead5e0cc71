#include "report/packing.h"

static void put_bits(hd_packer *packer, uint32_t bits, uint32_t count)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    packer->bits = (packer->bits & 0xff) << count | bits;
    for (packer->bit_count += count; packer->bit_count >= 6;) {
        packer->bit_count -= 6;
        (void)putc_unlocked(digits[packer->bits >> packer->bit_count & 63], packer->file);
    }
}

void hd_pack(hd_packer *packer, uint64_t number)
{
    for (; number >= 128; number >>= 7)
        put_bits(packer, (uint32_t)(number & 127) | 128, 8);
    put_bits(packer, (uint32_t)number, 8);
}

void hd_pack_end(hd_packer *packer)
{
    if (packer->bit_count > 0)
        put_bits(packer, 0, 6 - packer->bit_count);
}
