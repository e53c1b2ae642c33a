<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on loopback alone. There is no shared memory, whose locks and files outlive a killed node. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <sendBufferSize>4194304</sendBufferSize>
      <receiveBufferSize>4194304</receiveBufferSize>
      <maxInitialPeersRange>64</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="rohil" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <metatrafficUnicastLocatorList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
      </builtin>
    </rtps>
  </participant>
  <!-- Weights overflow a small socket buffer; resend what was dropped within 20 ms, not the usual 3 s. -->
  <data_writer profile_name="rohil_writer" is_default_profile="true">
    <times>
      <heartbeat_period><sec>0</sec><nanosec>20000000</nanosec></heartbeat_period>
    </times>
  </data_writer>
</profiles>
