#include "receipt/receipt.h"

#include "base/pb.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *message = g_strndup((const char *)data, size);
    g_autofree char *claim = receipt_claim(message);
    g_autofree char *line = receipt_safe_line(message);
    pb_autofree Receipt *receipt = receipt_parse(message, NULL);

    g_assert(receipt == NULL || claim != NULL);
    g_assert(receipt_is_harmless(line));
    return 0;
}
