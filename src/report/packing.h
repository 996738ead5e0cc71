/* Whole numbers, packed for the page: seven bits to a byte, lowest first, with the top bit set on
 * all but a number's last byte; and those bytes in base 64. page/data.js reads them. */
#ifndef HD_REPORT_PACKING_H
#define HD_REPORT_PACKING_H

#include <stdint.h>
#include <stdio.h>

/* Start from {file}. */
typedef struct hd_packer {
    FILE *file;
    uint32_t bits, bit_count;
} hd_packer;

void hd_pack(hd_packer *packer, uint64_t number);
void hd_pack_end(hd_packer *packer);

#endif
