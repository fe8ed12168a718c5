"""Where an Intel GPU sits on the PCI bus, by Level Zero's management interface."""

import ctypes
import importlib
import uuid


def pci_address(device_uuid: object) -> str:
    """The interface numbers whole cards and ignores the mask, so only the UUID says which device is meant."""
    zes = importlib.import_module("pyzes")
    zes.zesInit(0)
    count = ctypes.c_uint32()
    zes.zesDriverGet(ctypes.byref(count), None)
    drivers = (zes.zes_driver_handle_t * count.value)()
    zes.zesDriverGet(ctypes.byref(count), drivers)

    wanted = zes.zes_uuid_t()
    wanted.id[:] = uuid.UUID(str(device_uuid)).bytes
    for driver in drivers:
        card, properties = zes.zes_device_handle_t(), zes.zes_pci_properties_t()
        is_tile, tile = zes.ze_bool_t(), ctypes.c_uint32()
        failed = zes.zesDriverGetDeviceByUuidExp(driver, wanted, *map(ctypes.byref, (card, is_tile, tile)))
        if not failed and not zes.zesDevicePciGetProperties(card, ctypes.byref(properties)):
            at = properties.address
            return f"{at.domain:04x}:{at.bus:02x}:{at.device:02x}.{at.function:x}"
    raise LookupError(f"Level Zero knows no device with the UUID {device_uuid}")
