#include "process/frame.h"

#include "base/pb.h"

void
frame_append(GByteArray *buffer, JobFrame frame, gconstpointer body)
{
    g_autoptr(GBytes) inner = body != NULL ? pb_pack(body) : g_bytes_new(NULL, 0);

    frame.body.data = (guint8 *)g_bytes_get_data(inner, &frame.body.len);

    g_autoptr(GBytes) packed = pb_pack(&frame);
    guint32 size = (guint32)g_bytes_get_size(packed);

    g_byte_array_append(buffer, (const guint8 *)&size, sizeof size);
    g_byte_array_append(buffer, g_bytes_get_data(packed, NULL), size);
}
