/* What the frames that lose rows keep outside their states. Each is made at its first use. */
#ifndef TENON_MODULES_WINDOW_FRAMES_H
#define TENON_MODULES_WINDOW_FRAMES_H

#include <tenon/window/frame.h>

/* These take NULL too. */
void tn_slider_clear(struct tn_slider *slider);
void tn_slider_free(struct tn_slider *slider);
void tn_bag_free(struct tn_bag *bag);

#endif
