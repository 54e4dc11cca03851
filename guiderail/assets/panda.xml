<!--
  The Franka Panda, built from published figures and primitive shapes.

  Kinematics and limits: Franka's interface documentation and franka_ros.
  Inertias: Gaz, Cognetti, Oliva, Robuffo Giordano and De Luca (2019), as listed in franka_ros.
  Armature and joint damping: the values that MuJoCo Menagerie adds.

  A scene includes this file; envs/core/arm.py mounts a tool on the flange and adds the servos.
-->
<mujoco model="panda">
  <compiler angle="radian"/>

  <asset>
    <material name="shell" rgba="0.95 0.95 0.96 1" specular="0.35"/>
    <material name="seam" rgba="0.13 0.14 0.16 1" specular="0.25"/>
    <material name="steel" rgba="0.58 0.61 0.66 1" specular="0.6"/>
  </asset>

  <default>
    <default class="panda">
      <joint armature="0.1" damping="1" range="-2.8973 2.8973" actuatorfrcrange="-87 87"/>
      <geom type="capsule" material="shell" contype="0" conaffinity="0"/>
      <default class="wrist">
        <joint actuatorfrcrange="-12 12"/>
      </default>
      <default class="seam">
        <geom type="cylinder" material="seam"/>
      </default>
      <!-- Solid links meet the scene (conaffinity 1) but not each other. -->
      <default class="solid">
        <geom contype="1"/>
      </default>
    </default>
  </default>

  <worldbody>
    <body name="link0" childclass="panda">
      <geom type="cylinder" fromto="0 0 0 0 0 0.03" size="0.1" material="steel"/>
      <geom type="cylinder" fromto="0 0 0.03 0 0 0.14" size="0.074"/>
      <geom class="seam" fromto="0 0 0.14 0 0 0.152" size="0.068"/>
      <body name="link1" pos="0 0 0.333" gravcomp="1">
        <inertial mass="4.970684" pos="0.003875 0.002081 -0.04762"
                  fullinertia="0.70337 0.70661 0.009117 -0.000139 0.006772 0.019169"/>
        <joint name="joint1"/>
        <geom fromto="0 0 -0.17 0 -0.03 -0.02" size="0.062"/>
        <body name="link2" quat="1 -1 0 0" gravcomp="1">
          <inertial mass="0.646926" pos="-0.003141 -0.02872 0.003495"
                    fullinertia="0.007962 0.02811 0.025995 -0.003925 0.010254 0.000704"/>
          <joint name="joint2" range="-1.7628 1.7628"/>
          <geom fromto="0 0 -0.055 0 0 0.055" size="0.066"/>
          <geom class="seam" fromto="0 0 -0.005 0 0 0.005" size="0.068"/>
          <geom fromto="0 -0.02 0.03 0 -0.17 0" size="0.058"/>
          <body name="link3" pos="0 -0.316 0" quat="1 1 0 0" gravcomp="1">
            <inertial mass="3.228604" pos="0.027518 0.039252 -0.066502"
                      fullinertia="0.037242 0.036155 0.01083 -0.004761 -0.011396 -0.012805"/>
            <joint name="joint3"/>
            <geom class="seam" fromto="0 0 -0.142 0 0 -0.131" size="0.06"/>
            <geom fromto="0 0 -0.11 0.07 0.03 -0.01" size="0.056"/>
            <body name="link4" pos="0.0825 0 0" quat="1 1 0 0" gravcomp="1">
              <inertial mass="3.587895" pos="-0.05317 0.104419 0.027454"
                        fullinertia="0.025853 0.019552 0.028323 0.007796 -0.001332 0.008641"/>
              <joint name="joint4" range="-3.0718 -0.0698"/>
              <geom name="elbow" class="solid" fromto="0 0 -0.048 0 0 0.048" size="0.059"/>
              <geom class="seam" fromto="0 0 -0.005 0 0 0.005" size="0.061"/>
              <geom fromto="-0.012 0.01 0.03 -0.0825 0.11 0" size="0.054"/>
              <body name="link5" pos="-0.0825 0.384 0" quat="1 -1 0 0" gravcomp="1">
                <inertial mass="1.225946" pos="-0.011953 0.041065 -0.038437"
                          fullinertia="0.035549 0.029474 0.008627 -0.002117 -0.004037 0.000229"/>
                <joint name="joint5" class="wrist"/>
                <geom class="seam" fromto="0 0 -0.267 0 0 -0.256" size="0.056"/>
                <geom name="forearm" class="solid" fromto="0 0 -0.24 0 0.055 -0.02" size="0.047"/>
                <body name="link6" quat="1 1 0 0" gravcomp="1">
                  <inertial mass="1.666555" pos="0.060149 -0.014117 -0.010517"
                            fullinertia="0.001964 0.004354 0.005433 0.000109 -0.001158 0.000341"/>
                  <joint name="joint6" class="wrist" range="-0.0175 3.7525"/>
                  <geom name="wrist" class="solid" fromto="0 0 -0.06 0 0 0.012" size="0.05"/>
                  <geom class="seam" fromto="0 0 -0.03 0 0 -0.021" size="0.052"/>
                  <geom fromto="0.01 0 0.005 0.08 0.015 0" size="0.042"/>
                  <body name="link7" pos="0.088 0 0" quat="1 1 0 0" gravcomp="1">
                    <inertial mass="0.735522" pos="0.010517 -0.004252 0.061597"
                              fullinertia="0.012516 0.010027 0.004815 -0.000428 -0.001196 -0.000741"/>
                    <joint name="joint7" class="wrist"/>
                    <geom name="hand" class="solid" fromto="0 0 -0.035 0 0 0.06" size="0.046"/>
                    <geom class="seam" fromto="0 0 0.05 0 0 0.06" size="0.048"/>
                    <geom type="cylinder" fromto="0 0 0.06 0 0 0.107" size="0.044" material="steel"/>
                    <site name="flange" pos="0 0 0.107" group="4"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
